SECRET_KEY = "for tests"
USE_TZ = True
