"""The Django project: storage, queue, people and pages."""
