from django.db import connection, transaction


@transaction.atomic
def number_after(table: str, last_id: int) -> bool:
    """Gives the table's next row a higher id than this. False if it would have had one anyway."""
    names: dict[str, str | int] = {"table": table, "id": last_id}
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %(table)s", names)
        else:
            cursor.execute("SELECT pg_sequence_last_value(pg_get_serial_sequence(%(table)s, 'id'))", names)
        if (cursor.fetchone()[0] or 0) >= last_id:
            return False
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %(table)s", names)
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%(table)s, %(id)s)", names)
        else:
            cursor.execute("SELECT setval(pg_get_serial_sequence(%(table)s, 'id'), %(id)s)", names)
    return True
