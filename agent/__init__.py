"""From a question to a cited answer. Nothing here knows of Django or Celery."""
