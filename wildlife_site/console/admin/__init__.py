from wildlife_site.console.admin import areas, footage, records, users

__all__ = ["areas", "footage", "records", "users"]
