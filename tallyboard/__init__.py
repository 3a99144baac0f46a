"""What the analytics and leaderboard apps share: settings, Redis, the calendar and access."""
