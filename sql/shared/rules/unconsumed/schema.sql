-- The same releases as the window rule.
{{> rules/window/schema}}
