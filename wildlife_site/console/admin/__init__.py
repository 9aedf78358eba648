from wildlife_site.console.admin import areas, channel, footage, highlights, records, users

__all__ = ["areas", "channel", "footage", "highlights", "records", "users"]
