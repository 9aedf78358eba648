from wildlife_site.console.admin import areas, channel, feeds, records, subscribers, users

__all__ = ["areas", "channel", "feeds", "records", "subscribers", "users"]
