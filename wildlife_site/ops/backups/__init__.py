"""The database as a whole: backups, migrations, and the move to several machines."""
