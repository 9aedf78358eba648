"""Celery and Redis. The database is the record, so a message is acknowledged at once and may be lost."""

from typing import Any

from wildlife_site import addresses, home
from wildlife_site.settings.environment import env
from wildlife_site.settings.pipeline import RECOVERY_S, TIDY_S

REDIS_URL = env.get("WILDLIFE_REDIS_URL", "")
CELERY_BROKER_URL = addresses.broker(REDIS_URL) if REDIS_URL else f"redis+socket://{home.socket_of('redis')}"
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = {"queue_order_strategy": "priority", "socket_timeout": 10}
if REDIS_URL.startswith("redis"):
    CELERY_BROKER_TRANSPORT_OPTIONS |= {"socket_connect_timeout": 3, "socket_keepalive": True}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_RESULT_BACKEND = "django-db"
CELERY_RESULT_EXPIRES = None  # see ops.disk.pruning
CELERY_TASK_DEFAULT_QUEUE = "cpu"
CELERY_TASK_TIME_LIMIT = 2 * 3600
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_DISABLE_PREFETCH = True
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = False
CELERY_WORKER_SEND_TASK_EVENTS = True  # for Flower
# A periodic task that has waited for its `expires` is dropped, since another is on its way.
CELERY_BEAT_SCHEDULE = {
    task: {"task": task, "schedule": every_s, "options": {"expires": expires_s}}
    for task, every_s, expires_s in [
        ("clips.tasks.recover_lost_work", RECOVERY_S, 30),
        ("clips.tasks.check_upgraded_clips", 2 * RECOVERY_S, 30),
        ("species.tasks.update_translations_and_lessons", TIDY_S / 2, 30),
        ("highlights.tasks.make_missing", 2 * RECOVERY_S, 30),
        ("streaming.tasks.remake_broadcast_copies", 2 * RECOVERY_S, 30),
        ("streaming.tasks.compile_next", RECOVERY_S, 30),
        ("wildlife_site.ops.tasks.fresh_start_and_totals", RECOVERY_S, 30),
        ("wildlife_site.ops.tasks.free_disk_space", TIDY_S / 4, 30),
        ("wildlife_site.ops.tasks.prune", 5 * TIDY_S, 300),
        ("wildlife_site.ops.tasks.ping_queues", 10 * RECOVERY_S, 30),
    ]
}

# Only for what is true for a moment, such as which workers are alive.
CACHES: dict[str, Any] = {
    "default": {
        "BACKEND": "django.core.cache.backends.redis.RedisCache",
        "LOCATION": REDIS_URL or f"unix://{home.socket_of('redis')}",
        "OPTIONS": {"socket_timeout": 1, "socket_connect_timeout": 1, "retry": None},
    }
}
