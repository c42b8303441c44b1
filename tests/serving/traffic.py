"""Visitors who keep clicking on a server, and note what it acknowledges."""

import itertools
import threading

import httpx

_names = itertools.count()


class Traffic:
    """Each visitor is one session, which clicks on the items 0, 1, 2 and so on."""

    LONGEST = 50

    def __init__(self, server, visitors=4):
        self.acknowledged = {}  # the number of clicks by session
        self.failures = []
        self._url, self._stop = server.base_url, threading.Event()
        self._threads = [threading.Thread(target=self._browse) for _ in range(visitors)]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *error):
        self._stop.set()
        for thread in self._threads:
            thread.join()

    @property
    def clicks(self):
        return sum(list(self.acknowledged.values()))

    def _browse(self):
        with httpx.Client(base_url=self._url, timeout=60, trust_env=False, verify=False) as client:
            while not self._stop.is_set():
                session = f"visitor-{next(_names)}"
                for item in range(self.LONGEST):
                    if self._stop.is_set() or not self._click(client, session, item):
                        break
                    self.acknowledged[session] = item + 1

    def _click(self, client, session, item):
        try:
            if item % 2:
                response = client.post("/v1/clicks", json={"session": session, "item": item})
            else:
                query = {"session_id": session, "item_id": item, "user_consent": True}
                response = client.get("/v1/recommend", params=query)
            if response.is_success and response.headers.get("x-nptas-click") != "refused":
                return True
            self.failures.append(response.text)
        except httpx.TransportError as error:
            self.failures.append(error)
        self._stop.wait(0.02)
        return False

    def check(self, server):
        """Every acknowledged click is there once. The one after may be too."""
        for session, count in self.acknowledged.items():
            held = [int(item) for item in server.session(session)]
            assert held in (list(range(count)), list(range(count + 1))), session
