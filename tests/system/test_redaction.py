"""--redact: a marker in every identifying field, looked for in every output of every command."""
import json
import re

from support.fake_node import DOUBLES, NvidiaTest, pcie_gpus
from support.product import FIXTURES, ROOT, ProductTest, Snapshot, needs, wait_until
from support.terminal import Terminal

SCHEMA = json.loads((ROOT / "docs/snapshot.schema.json").read_text())
MARKER = "zq"

# Every other text of the schema counts as identifying. A new one fails the tests until it is
# removed in src/model/redact.c, or listed here.
HARMLESS = {
    "host": "time kernel cpu cpu_vendor cores allowed_cpus nvidia_driver cuda_driver amd_driver hsa_runtime "
            "ascend_driver ascend_runtime trouble_cause",
    "devices": "kind vendor name pci architecture device_file cpus state bridges link_ends fabric iommu",
    "links": "kind origin",
    "ports": "name firmware adapter",
    "paths": "class designed_medium medium origin",
    "results": "pattern cause origin",
    "events": "kind pci follows grade topic device_kind time latest",
    "findings": "code",
    "coverage": "what",
    "backends": "name version"}
QUOTING = {
    "host": "trouble watch_trouble kernel_log_gap source settings",
    "devices": "reason gpudirect_reason interfaces",
    "paths": "peer_reason",
    "results": "reason note limited_by",
    "events": "line",
    "findings": "message evidence cause action",
    "coverage": "reason",
    "backends": "detail searched"}
POSITIONS = {"module": 917, "tray": 918}
# What no field holds, and a driver's or the kernel's words may.
STRAYS = ("/home/zq/lib.so", "GPU-5ec2e7aa-1111-2222-3333-444455556666", "5e:c2:e7:00:11:22",
          "enx5ec2e7001122", "a088:5ec2:e700:1122")
LEAK = re.compile(rf"(?i){MARKER}|5e:?c2:?e7|(module|tray)\W{{1,3}}\d")


def texts_of(section):
    part = SCHEMA["properties"][section]
    part = part.get("items", part)
    part = SCHEMA["$defs"][part["$ref"].split("/")[-1]] if "$ref" in part else part
    return [key for key, field in part["properties"].items() if "string" in field.get("type", "")]


def planted(snapshot, salt, **fixed):
    """The snapshot with a marker in each identifying field, and all of them in each text that quotes."""
    snapshot = Snapshot(json.loads(json.dumps(snapshot)))
    snapshot["findings"].append({"severity": "warning", "code": "of-a-later-release", "devices": ["gpu2"]})
    snapshot["events"] = [{"kind": "xid", "code": 79, "devices": ["gpu5"], "count": 1}]
    snapshot["backends"] = [{"name": "nvml", "found": True}]
    records = {section: [snapshot[section]] if section == "host" else snapshot[section]
               for section in HARMLESS}
    quoted = list(STRAYS)
    for section in HARMLESS:
        known = f"{HARMLESS[section]} {QUOTING.get(section, '')}".split()
        for key in [key for key in texts_of(section) if key not in known]:
            for number, record in enumerate(records[section]):
                own = f"{MARKER}{salt}-{section}-{key}-{0 if key == 'host' else number}"
                record[key] = fixed.get(key, own)
            quoted.append(records[section][0][key].upper())
    quote = " and ".join(quoted)
    for section, keys in QUOTING.items():
        for record in records[section][:3] + records[section][-1:]:
            record.update(dict.fromkeys(keys.split(), quote))
    snapshot["notes"] = [quote]
    for gpu in snapshot.ids("gpu"):
        snapshot.device(gpu).update(POSITIONS)
    snapshot.device("gpu7")["processes"] = 1
    return snapshot


class RedactionTest(ProductTest):
    def formats(self):
        refusal = self.gputopo("check --format none", 3).stderr
        return re.split(", | or ", refusal.split("give ")[1].strip())

    def assert_clean(self, text, what):
        leak = LEAK.search(text)
        self.assertFalse(leak and text[max(leak.start() - 80, 0):leak.end() + 40], what)

    def assert_all_clean(self, command):
        """In each format that the command takes, and with the exit code that it has otherwise."""
        shown = 0
        for form in set(self.formats()) - {"png", "hostlist"}:
            run = self.gputopo(f"{command} --format {form} --redact", None)
            self.assert_clean(run.stdout + run.stderr, f"{command} --format {form}")
            shown += bool(run.stdout) and "the format" not in run.stderr
        self.assertGreaterEqual(shown, 6, command)
        plain, redacted = (self.gputopo(f"{command} --format json {flag}", None) for flag in ("", "--redact"))
        self.assertRegex(plain.stdout, LEAK)
        self.assertEqual(plain.returncode, redacted.returncode, command)
        self.assertEqual(*(re.findall(r'"code": ?"(.*?)"', run.stdout) for run in (plain, redacted)))

    def assert_explorer_clean(self, arguments, ready, keys):
        """Its screens, what it copies of them, and the files that it saves."""
        terminal = Terminal(self, f"{arguments} --redact", size=(200, 50))
        terminal.tmux("set", "-g", "set-clipboard", "on")
        terminal.wait_for(ready)
        for key in keys:
            terminal.tmux("delete-buffer", check=False)
            terminal.keys(*key.split(), "y")
            copied = wait_until(lambda: terminal.tmux("show-buffer", check=False), f"a copy after {key}")
            self.assert_clean(copied + terminal.screen(), key)
        return terminal


class Files(RedactionTest):
    def setUp(self):
        super().setUp()
        self.good, self.bad = (self.json(f"check --demo {name}", None)
                               for name in ("hgx-h100", "hgx-h100-degraded"))
        self.plant("a")

    def plant(self, salt):
        self.write("new.json", planted(self.bad, salt))
        self.write("old.json", planted(self.good, salt + "old"))
        self.write("health.conf", f"[host {MARKER}{salt}-login[1-2]]\nexpect_gpus = 0")
        for number in range(4):
            node = planted(self.good, f"{salt}{number}", vbios=f"{MARKER}{salt}-vbios-{number == 0}")
            node.links("nic0", "pcie")[0]["width"] = 8 if number == 1 else 16
            self.write(f"fleet/{number}.json", node)
        self.write(f"fleet/{MARKER}-damaged.json", "{")

    JUDGED = "--from new.json --baseline old.json --settings health.conf"
    COMMANDS = (*(f"{command} --from new.json" for command in ("topo", "bench", "place 2")),
                *(f"{command} {options}" for options in [JUDGED]
                  for command in ("check", "report", "report --brief")),
                "diff old.json new.json", "fleet fleet --baseline old.json --settings health.conf")

    def test_the_list_has_every_command(self):
        helped = re.findall(r"(?m)^  gputopo ([a-z]+) ", self.gputopo("--help").stdout)
        only_live = {"doctor", "record"}
        self.assertEqual({command.split()[0] for command in self.COMMANDS} | only_live, set(helped))

    def test_every_command_in_every_format(self):
        for command in self.COMMANDS:
            with self.subTest(command):
                self.assert_all_clean(command)

    def test_pictures_do_not_depend_on_identity(self):
        def draw(command, flag="--redact"):
            self.gputopo(f"{command} {flag} -o picture.png", None)
            return (self.folder / "picture.png").read_bytes()

        commands = ("report --brief --from new.json", *self.COMMANDS[-2:])
        first, plain = [draw(command) for command in commands], draw(commands[0], "")
        self.plant("b")
        self.assertTrue(first == [draw(command) for command in commands])
        self.assertTrue(plain != draw(commands[0], ""))

    def test_a_saved_fleet(self):
        shown = self.json("fleet fleet --redact --save saved", 2)["nodes"]
        files = sorted((self.folder / "saved").iterdir())
        self.assertEqual([file.name for file in files], [f"node{number}.json" for number in range(1, 6)])
        for file in files:
            self.assert_clean(file.read_text(), file.name)
        self.assertEqual(*({node["name"]: node["status"] for node in nodes}
                           for nodes in (shown, self.json("fleet saved", 2)["nodes"])))
        codes = {finding["code"] for node in shown for finding in node["findings"]}
        self.assertLessEqual({"topology-differs", "vbios-differs"}, codes)

    def test_made_up_names_are_no_host_list(self):
        run = self.gputopo("fleet fleet --redact --format hostlist", 2)
        self.assertEqual(run.stdout, "")
        self.assertIn("cannot go with --redact", run.stderr)

    def test_everything_else_stays(self):
        self.bad["host"].update(name="gpu3", source=None)
        self.write("node.json", self.bad)
        plain, redacted = (self.json(f"check --from node.json {flag}", 1) for flag in ("", "--redact"))
        for section in ("links", "paths", "results", "findings", "coverage", "verdict"):
            self.assertEqual(plain[section], redacted[section])
        self.assertIn("gpu3", redacted.finding("pcie-width")["message"])

    def test_pasted_files(self):
        for name, secrets in (("nvidia-bug-report.txt", "node17 pid=8"), ("nccl-tests.txt", "node17"),
                              ("nvidia-smi-q.txt", "770000000000 bbbbbbbb"), ("ibstat.txt", "00c0de10")):
            command = f"check --format json --from {FIXTURES / name}"
            plain, redacted = (self.gputopo(f"{command} {flag}", None).stdout for flag in ("", "--redact"))
            for secret in secrets.split():
                self.assertIn(secret, plain)
                self.assertNotIn(secret, redacted)

    @needs("tmux")
    def test_the_explorer(self):
        terminal = self.assert_explorer_clean(self.JUDGED, "gpu7", [*"1234567M890", "1 End D"])
        terminal.tmux("delete-buffer")
        terminal.keys("9", "Y")
        self.assert_clean(wait_until(lambda: terminal.tmux("show-buffer", check=False), "a finding"), "Y")
        terminal.keys("w")
        choices = len(re.findall(r"(snapshot|brief|report) +\.", terminal.wait_for(r"(?s)Save: .*").string))
        terminal.keys("Escape")
        for choice in range(choices):
            terminal.keys("w", "Home", *["Down"] * choice, "Enter")
            wait_until(lambda: len(list(self.folder.glob("gputopo-*"))) > choice, "a saved file")
        terminal.quit()
        saved = [file for file in self.folder.glob("gputopo-*") if file.suffix != ".png"]
        self.assertGreater(len(saved), 5)
        for file in saved:
            self.assert_clean(file.read_text(), file.name)

    @needs("tmux")
    def test_the_explorer_of_a_fleet(self):
        self.assert_explorer_clean("--from fleet", "node1", ["Down", "Up Enter", "9"]).quit()


class Live(RedactionTest, NvidiaTest):
    PORT = "ibxa0885ec2e7001122"

    def setUp(self):
        super().setUp()
        gpus = pcie_gpus(2, uuid="GPU-zq0", serial="zq-serial", vbios="zq-vbios", part_number="zq-part",
                         chassis_serial="zq-rack", **POSITIONS)
        gpus[1].update(uuid="GPU-zq1", processes=1, width=8)
        self.node(gpus)
        self.write(".config/gputopo/health.conf",
                   "[host zq-host]\nexpect_gpus = 3\n[host zq-login]\nexpect_gpus = 0")
        self.sysfs.put("proc", uptime="5000.00 1.00")
        self.env["GPUTOPO_NODE_NAME"] = "zq-host.zq.example"
        self.sysfs.put("proc/4000", comm="zq-job")
        self.sysfs.put("sys/class/dmi/id", sys_vendor="zq-maker", product_name="zq-chassis")
        self.sysfs.put("sys/bus/pci/slots/zq-slot", address="0000:1a:00")
        self.sysfs.put("dev", kmsg="4,0,9000000,-;NVRM: Xid (PCI:0000:1a:00): 31, pid=4242, name=zq-model, "
                                   "on zq-host with zq-serial")
        nic = self.sysfs.add_endpoint({"pci": "0000:b1:00.0", "switch": 1, "numa": 0}, "0x020700")
        self.sysfs.put(f"{nic}/net/enx5ec2e7001122")
        guid = "a088:5ec2:e700:1122"
        self.sysfs.put(f"{nic}/infiniband/{self.PORT}", node_guid=guid, sys_image_guid=guid)
        self.sysfs.put(f"{nic}/infiniband/{self.PORT}/ports/1", state="4: ACTIVE", rate="400 Gb/sec")
        (self.root / nic / "infiniband" / self.PORT / "device").symlink_to("../../../0000:b1:00.0")
        self.sysfs.link(f"sys/class/infiniband/{self.PORT}", f"{nic}/infiniband/{self.PORT}")
        (self.folder / "zq-user").symlink_to(DOUBLES)
        self.env["GPUTOPO_NVML_LIBRARY"] = str(self.folder / "zq-user/libnvml_double.so")

    def test_every_command_in_every_format(self):
        for command in ("topo", "doctor", "place 1", "bench --size 64K --repeat 2 numa0:gpu0",
                        "check --size 64K", "report --passive"):
            with self.subTest(command):
                self.assert_all_clean(command)

    def test_the_settings_of_the_host_still_apply(self):
        self.assertIn("where 3", self.gputopo("check --passive --redact", 2).stdout)

    def test_a_recording(self):
        self.gputopo("record -o plain.rec")
        self.gputopo("record --redact -o node.rec")
        self.assertIn("zq-job", (self.folder / "plain.rec").read_text())
        self.assert_clean((self.folder / "node.rec").read_text(), "the recording")
        self.assert_all_clean("report --from plain.rec")
        self.assertEqual(*(self.json(f"topo --redact --from {file}")["ports"]
                           for file in ("plain.rec", "node.rec")))

    @needs("tmux")
    def test_the_explorer(self):
        terminal = self.assert_explorer_clean("", "gpu1", [*"17M98"])
        terminal.wait_for("1 other process|1 process")
        self.assert_clean(terminal.screen(), "the processes")
        terminal.quit()
