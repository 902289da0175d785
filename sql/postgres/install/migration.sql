{{> install/enter_schema}};

{{definition}}
