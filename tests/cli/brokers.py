"""What reads the messages back: Paho from Mosquitto, and librdkafka from its own mock cluster."""

import ctypes
import json
import shutil
import threading
from ctypes import POINTER, c_char_p, c_int, c_int32, c_int64, c_size_t, c_void_p
from pathlib import Path

import pytest

from loopback import PATIENCE, require_program


class Subscriber:
    """Its session lasts, so a broker that saves its state keeps messages for it."""

    def __init__(self, peers, broker, *credentials):
        mqtt = pytest.importorskip("paho.mqtt.client")
        self.messages = []
        subscribed = threading.Event()
        client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, "reader", clean_session=False)
        client.on_connect = lambda *_: client.subscribe("#", qos=1)
        client.on_subscribe = lambda *_: subscribed.set()
        client.on_message = lambda *given: self.messages.append(given[2])
        if credentials:
            client.username_pw_set(*credentials)
        client.reconnect_delay_set(1, 1)
        client.connect("127.0.0.1", broker.port)
        client.loop_start()
        peers.callback(client.loop_stop)
        peers.callback(client.disconnect)
        assert subscribed.wait(PATIENCE)

    def of(self, topic):
        return [json.loads(one.payload) for one in self.messages if one.topic == topic]


class Record(ctypes.Structure):
    _fields_ = (
        ("error", c_int),
        ("topic", c_void_p),
        ("partition", c_int32),
        ("payload", c_void_p),
        ("size", c_size_t),
        ("key", c_void_p),
        ("key_size", c_size_t),
    )


class Kafka:
    """One broker, with one topic of one partition."""

    def __init__(self, peers, topic):
        require_program("mosquitto")
        prefix = Path(shutil.which("mosquitto")).resolve().parents[1]
        self.library = ctypes.CDLL(prefix / "lib/librdkafka.so.1")
        self.records = []
        owner = self.client(peers, 0)
        self.cluster = self.call("mock_cluster_new", c_void_p, owner, 1)
        peers.callback(self.call, "mock_cluster_destroy", None, self.cluster)
        self.call("mock_topic_create", c_int, self.cluster, topic.encode(), 1, 1)
        self.address = self.call("mock_cluster_bootstraps", c_char_p, self.cluster).decode()

        consumer = self.client(peers, 1)
        self.call("brokers_add", c_int, consumer, self.address.encode())
        self.topic = self.call("topic_new", c_void_p, consumer, topic.encode(), None)
        peers.callback(self.call, "topic_destroy", None, self.topic)
        from_the_start = c_int64(-2)
        self.call("consume_start", c_int, self.topic, 0, from_the_start)
        peers.callback(self.call, "consume_stop", c_int, self.topic, 0)

    def call(self, name, kind, *arguments):
        function = self.library[f"rd_kafka_{name}"]
        function.restype = kind
        result = function(*arguments)
        return c_void_p(result) if kind is c_void_p else result

    def client(self, peers, kind):
        settings = self.call("conf_new", c_void_p)
        for key, value in [(b"log_level", b"0"), (b"reconnect.backoff.max.ms", b"200")]:
            self.call("conf_set", c_int, settings, key, value, None, c_size_t(0))
        client = self.call("new", c_void_p, kind, settings, None, c_size_t(0))
        peers.callback(self.call, "destroy", None, client)
        return client

    def set_up(self, is_up):
        self.call("mock_broker_set_up" if is_up else "mock_broker_set_down", c_int, self.cluster, 1)

    def read(self):
        """All so far, as pairs of a key and a message."""
        while found := self.call("consume", POINTER(Record), self.topic, 0, 50):
            record = found.contents
            if record.error == 0:
                key = ctypes.string_at(record.key, record.key_size).decode()
                self.records.append(
                    (key, json.loads(ctypes.string_at(record.payload, record.size)))
                )
            self.call("message_destroy", None, found)
        return self.records
