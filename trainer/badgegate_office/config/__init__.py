"""What people type: site.toml, policy.toml, schedules, ids and names."""
