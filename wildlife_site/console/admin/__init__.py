from wildlife_site.console.admin import areas, channel, records, users

__all__ = ["areas", "channel", "records", "users"]
