-- What has been consumed takes the place of a lower bound.
{{> fragments/beginning_of_time}}
