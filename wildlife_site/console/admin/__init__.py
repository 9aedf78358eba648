from wildlife_site.console.admin import areas, channel, feeds, subscribers, users

__all__ = ["areas", "channel", "feeds", "subscribers", "users"]
