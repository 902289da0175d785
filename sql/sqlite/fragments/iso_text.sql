replace({{time}}, ' ', 'T') || 'Z'
