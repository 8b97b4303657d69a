"""What runs for as long as the console is served: long jobs, daily chores and the link to the doors."""
