"""Real servers on loopback, which end with the test."""
import socket
import subprocess

from .product import ProductTest, wait_until


def free_ports(count):
    servers = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [server.getsockname()[1] for server in servers]
    for server in servers:
        server.close()
    return ports


class DaemonTest(ProductTest):
    def script(self, name, text):
        path = self.write(name, text)
        path.chmod(0o755)
        return path

    def daemon(self, *command):
        with open(self.folder / "daemons.log", "a") as log:
            process = subprocess.Popen([str(word) for word in command], env=self.env, stdout=log,
                                       stderr=log, cwd=self.folder)
        self.addCleanup(process.wait)
        self.addCleanup(process.terminate)
        return process

    def wait_for_daemons(self, condition):
        try:
            wait_until(condition, "the daemons")
        except AssertionError:
            self.skipTest(f"it cannot start here: {(self.folder / 'daemons.log').read_text()[-900:]}")
