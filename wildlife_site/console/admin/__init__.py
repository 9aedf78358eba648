from wildlife_site.console.admin import areas, channel, feeds, notifications, records, subscribers, users

__all__ = ["areas", "channel", "feeds", "notifications", "records", "subscribers", "users"]
