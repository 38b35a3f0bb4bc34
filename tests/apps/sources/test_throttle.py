import socket
import uuid

import redis

from apps.sources.throttle import RedisThrottle


def test_processes_share_one_limit_per_key_and_the_key_is_not_stored(redis_url):
    key = uuid.uuid4().hex
    one, other = RedisThrottle(redis_url), RedisThrottle(redis_url)

    waits = [throttle.reserve(key, 1) for throttle in [one, other] * 100]

    # Each alone would have queued only 100 seconds' worth.
    assert waits[0] == 0
    assert 150 < waits[-1] <= 199
    assert one.reserve(uuid.uuid4().hex, 1) == 0
    with redis.Redis.from_url(redis_url) as client:
        assert client.keys(f"*{key}*") == []


def test_requests_are_still_spaced_while_redis_is_down(caplog):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        throttle = RedisThrottle(f"redis://127.0.0.1:{not_listening.getsockname()[1]}")

        waits = [throttle.reserve("vendor", 1) for _ in range(30)]

    assert waits[-1] > 10
    assert "Redis is out of reach" in caplog.text
