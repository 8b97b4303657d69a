"""The site's database. All of the office's SQL is here, and none of its rules."""
