"""A qemu guest with Debian's kernel and no network card, whose only NIC is soft-RoCE on a dummy interface."""
import glob
import re
import shutil
import subprocess
from pathlib import Path

# 192.0.2.1 is reserved for examples, and the dummy interface drops whatever is sent on it.
INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
export PATH=/bin:/tools HOME=/ ASAN_OPTIONS=detect_leaks=0
mount -t proc proc /proc; mount -t sysfs sysfs /sys; mount -t devtmpfs devtmpfs /dev
for module in /modules/*.ko; do insmod $module; done
ip link set lo up
ip addr add 192.0.2.1/24 dev dummy0
ip link set dummy0 up
rdma link add rxe0 type rxe netdev dummy0
step() {{ name=$1; shift; "$@" >/$name.out 2>/$name.err; code=$?; {{
    echo "@@ $name $code"; cat /$name.out; echo "@@"; cat /$name.err; echo "@@ end"; }} >/dev/ttyS1; }}
{script}
sleep 1
poweroff -f
"""


def copy_into(root, path, name=None):
    target = root / (name or str(path)).lstrip("/")
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(path, target)


def add_with_libraries(root, path, name=None):
    copy_into(root, path, name)
    listing = subprocess.run(["ldd", path], capture_output=True, encoding="utf-8").stdout
    for library in re.findall(r"(/\S+) \(0x", listing):
        copy_into(root, library)


def make_initramfs(folder, kernel, binary, script):
    root = folder / "root"
    for name in ("proc", "sys", "dev", "tmp"):
        (root / name).mkdir(parents=True)
    add_with_libraries(root, shutil.which("busybox"), "bin/busybox")
    add_with_libraries(root, shutil.which("rdma"), "tools/rdma")
    add_with_libraries(root, binary, "tools/gputopo")
    for library in glob.glob("/usr/lib/*/libibverbs/librxe-rdmav*.so"):
        add_with_libraries(root, library)
    copy_into(root, "/etc/libibverbs.d/rxe.driver")
    for module in kernel.glob("*.ko"):
        copy_into(root, module, f"modules/{module.name}")
    (root / "init").write_text(INIT.format(script=script))
    (root / "init").chmod(0o755)
    with open(folder / "initramfs", "wb") as archive:
        subprocess.run("find . | cpio --quiet -o -H newc", shell=True, cwd=root, stdout=archive, check=True)


def run_guest(folder, kernel, binary, script):
    """In the script, `step NAME COMMAND` runs a command. Gives (status, output, errors) by name."""
    make_initramfs(folder, Path(kernel), binary, script)
    subprocess.run(["qemu-system-x86_64", "-nodefaults", "-nic", "none", "-display", "none", "-no-reboot",
                    "-accel", "tcg", "-cpu", "max", "-m", "1024", "-smp", "2",
                    "-serial", f"file:{folder}/console", "-serial", f"file:{folder}/steps",
                    "-kernel", f"{kernel}/vmlinuz", "-initrd", folder / "initramfs",
                    "-append", "console=ttyS0 quiet panic=-1 no_timer_check"], check=True, timeout=1000)
    text = (folder / "steps").read_text(errors="replace")
    steps = {name: (int(code), output, errors)
             for name, code, output, errors in re.findall(r"(?s)@@ (\w+) (\d+)\n(.*?)@@\n(.*?)@@ end", text)}
    assert steps, (folder / "console").read_text(errors="replace")[-3000:]
    return steps
