"""Takes committed events to those who have subscribed: webhooks, MQTT brokers and notifications."""
