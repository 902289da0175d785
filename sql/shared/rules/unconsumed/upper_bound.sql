-- Whatever is visible is taken, so nothing is left behind when the caller clears the queue.
{{> fragments/end_of_time}}
