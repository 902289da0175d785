DATE_FORMAT({{time}}, '%Y-%m-%dT%H:%i:%s.%fZ')
