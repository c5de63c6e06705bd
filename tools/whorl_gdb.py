"""Adds `whorl-tasks` to gdb, which prints the task tree of a live process or a core file.

    gdb -x whorl_gdb.py -ex whorl-tasks PROGRAM CORE

It only reads memory, and needs the program's symbol table but no debug information: the offsets
come from `whorl_memory_layout` (lib/inspect/anatomy.hpp).
"""

import collections
import dataclasses
import functools
import itertools
import os
import re
import struct

import gdb

LAYOUT_VERSION = 1
Layout = collections.namedtuple("Layout", """version node_after
    fiber_slot fiber_role fiber_step fiber_parent fiber_resume_point fiber_waiter
    group_owner group_environment group_pending group_members environment_limit frame_caller
    context_current context_entered context_resumed context_called roots workers""")

WORD = 8
CANCELLED, ATTACHED, PARKED = 1, 2, 4  # A fiber's wait slot.
ENCLOSED, SPAWNED = 1, 2               # fiber::role.
START = 1                              # job::step.
DEEPEST_INDENT = 32

Symbol = collections.namedtuple("Symbol", "name place is_coroutine")
# `state` names the waiter by its class: a core file cannot be asked to call `describe()`.
Likeness = collections.namedtuple("Likeness", "frames state is_cancelling has_deadline")
Running = collections.namedtuple("Running", "parent nested frames")


def read(address: int, size: int) -> bytes:
    return bytes(gdb.selected_inferior().read_memory(address, size))


def word(address: int) -> int:
    return int.from_bytes(read(address, WORD), "little")


def address_of(symbol: str) -> int:
    return int(gdb.parse_and_eval(f"(unsigned long) &'{symbol}'"))


def shorten(name: str) -> str:
    """As lib/inspect/shorten.cpp: a demangled name without its types."""
    name = re.sub(r"^void whorl::detail::function_object<(.*)>\(\)$", r"\1", name)
    name = re.sub(r"\(anonymous namespace\)::|::operator\(\)|^vtable for ", "", name)
    for brackets in (r"\([^()]*\)", r"<[^<>]*>", r" ?\[[^][]*\]"):
        count = 1
        while count:
            name, count = re.subn(brackets, "", name)
    name = re.sub(r"\{lambda#\d+\}|\$_\d+", "{lambda}", re.sub(r" const\b| &+", "", name))
    return name.strip().rpartition(" ")[2]


@functools.lru_cache(maxsize=None)
def symbol_at(address: int) -> Symbol:
    answer = gdb.execute(f"info symbol {address:#x}", to_string=True)
    found = re.match(r"(.*?)(?: \+ (\d+))? in section ", answer)
    if not found:
        return Symbol(f"{address:#x}", "", False)
    row = gdb.find_pc_line(address - int(found[2] or 0))
    has_place = row.symtab and "function_object<" not in found[1]
    place = f" ({os.path.basename(row.symtab.filename)}:{row.line})" if has_place else ""
    return Symbol(shorten(found[1]), place, bool(re.search(r"\.(actor|resume)\b", found[1])))


def native_coroutines(context: int) -> list:
    """The coroutines on the stack of the thread whose thread-local `context` this is."""
    def distance(thread):
        thread.switch()
        # A thread's own variables lie just above its stack.
        return (context - int(gdb.newest_frame().read_register("sp"))) % 2**64

    min(gdb.selected_inferior().threads(), key=distance).switch()
    code, frame = [], gdb.newest_frame()
    while frame is not None:
        if frame.type() == gdb.NORMAL_FRAME and symbol_at(frame.pc() - 1).is_coroutine:
            code.append(frame.pc() - 1)
        frame = frame.older()
    return code


@dataclasses.dataclass
class Node:
    """Tasks that are alike, and have alike parents."""
    like: Likeness = None
    count: int = 0
    is_recursive: bool = False
    unlisted: int = 0
    children: dict = dataclasses.field(default_factory=dict)

    def add(self, like: Likeness) -> "Node":
        if like == self.like:
            self.is_recursive, node = True, self
        else:
            node = self.children.setdefault(like, Node(like))
        node.count += 1
        return node


class Process:
    """Reads tasks as lib/inspect/census.cpp does, but cannot see into the run queues."""

    def __init__(self):
        count = len(Layout._fields)
        self.at = Layout(*struct.unpack(
            f"<{count}Q", read(address_of("whorl_memory_layout"), count * WORD)))
        if self.at.version != LAYOUT_VERSION:
            raise gdb.GdbError("this script is for another version of whorl")
        self.as_group = address_of("_ZN5whorl6detail5group8as_groupEv")
        self.running = {}
        for context in self.payloads(self.at.workers):
            if entered := word(context + self.at.context_entered):
                self.running[entered] = self.look_at(context, entered)
        self.nested = {fiber for task in self.running.values() for fiber in task.nested}

    def nodes(self, head: int):
        # The program may have been stopped in the middle of a change.
        node, seen = word(head), set()
        while node and node not in seen:
            seen.add(node)
            yield node
            node = word(node + self.at.node_after)

    def payloads(self, head: int) -> list:
        return [word(node + 2 * WORD) for node in self.nodes(head)]

    def follow(self, frame: int) -> list:
        code, seen = [], set()
        try:
            while frame > 1 and frame not in seen:
                seen.add(frame)
                code.append(word(frame))
                frame = word(word(frame + self.at.frame_caller))
        except gdb.MemoryError:
            pass
        return code

    def look_at(self, context: int, entered: int) -> Running:
        nested, fiber = set(), word(context + self.at.context_current)
        while fiber not in (0, entered) and fiber not in nested:
            nested.add(fiber)
            fiber = word(word(fiber + self.at.fiber_parent) + self.at.group_owner)
        frames = native_coroutines(context)
        resumed = word(context + self.at.context_resumed)
        if resumed > 1:
            frames += self.follow(resumed)[1 if frames else 0:]
        elif resumed == 1:
            frames += self.follow(word(entered + self.at.fiber_resume_point))
        elif self.role(entered) == SPAWNED:
            frames.append(word(context + self.at.context_called))
        return Running(word(entered + self.at.fiber_parent), nested, frames)

    def role(self, fiber: int) -> int:
        return read(fiber + self.at.fiber_role, 1)[0]

    def members(self, group: int) -> list:
        linked = list(self.nodes(group + self.at.group_members))
        return linked + [fiber for fiber, task in self.running.items()
                         if task.parent == group and fiber not in linked]

    def read_fiber(self, fiber: int) -> tuple:
        """Its likeness, and the group that it awaits or zero."""
        slot = read(fiber + self.at.fiber_slot, 1)[0]
        waiter = word(fiber + self.at.fiber_waiter) if slot & ATTACHED else 0
        is_group = waiter and self.as_group in struct.unpack("<4Q", read(word(waiter), 4 * WORD))
        if fiber in self.running and not slot & PARKED:
            state, frames = "running", self.running[fiber].frames
        elif fiber in self.nested and not slot & PARKED:
            state, frames = "running", []
        else:
            state = f"waiting in {symbol_at(word(waiter)).name}" if slot & PARKED else "ready"
            has_frames = read(fiber + self.at.fiber_step, 1)[0] != START
            frames = self.follow(word(fiber + self.at.fiber_resume_point)) if has_frames else []
        environment = word(word(fiber + self.at.fiber_parent) + self.at.group_environment)
        has_deadline = word(environment + self.at.environment_limit) != 0
        like = Likeness(tuple(frames), state, bool(slot & CANCELLED), has_deadline)
        return like, waiter if is_group else 0

    def read_task(self, fiber: int) -> tuple:
        """Its likeness, its children, and how many more it may have in the run queues."""
        like, group = self.read_fiber(fiber)
        children, unlisted = [], 0
        while group:
            members = self.members(group)
            unlisted += max(word(group + self.at.group_pending) - len(members), 0)
            inner = next((member for member in members
                          if member in self.nested or self.role(member) == ENCLOSED), None)
            children += [member for member in members if member != inner]
            if inner is None:
                break
            outer, (like, group) = like, self.read_fiber(inner)
            like = like._replace(frames=like.frames + outer.frames,
                                 is_cancelling=like.is_cancelling or outer.is_cancelling)
        return like, children, unlisted

    def tree(self, root: int) -> tuple:
        members = self.members(root)
        # The root keeps one share for itself.
        top = Node(unlisted=max(word(root + self.at.group_pending) - len(members) - 1, 0))
        due, total = collections.deque((fiber, top) for fiber in members), 0
        while due:
            fiber, parent = due.popleft()
            try:
                like, children, unlisted = self.read_task(fiber)
            except gdb.MemoryError:
                like, children, unlisted = Likeness((), "unreadable", False, False), [], 0
            node = parent.add(like)
            node.unlisted += unlisted
            due.extend((child, node) for child in children)
            total += 1
        return top, total


def lines_of(node: Node):
    symbols = [symbol_at(code) for code in node.like.frames]
    shown = [each for each in symbols if not each.name.startswith("whorl::detail::")] or symbols[-1:]
    yield "- {}{}{}: {}{}{}".format(
        f"{node.count} x " if node.count != 1 else "", shown[-1].name if shown else "a task",
        ", nested" * node.is_recursive, "cancelling, " * node.like.is_cancelling, node.like.state,
        ", with a deadline" * node.like.has_deadline)
    for symbol, run in itertools.groupby(shown):
        times = sum(1 for _ in run)
        yield f"    in {symbol.name}{symbol.place}" + f", {times} times" * (times > 1)


def print_tree(top: Node) -> None:
    due = [(top, -1)]
    while due:
        node, depth = due.pop()
        for line in lines_of(node) if node is not top else ():
            print("  " * min(depth, DEEPEST_INDENT) + line)
        if node.unlisted:
            print("  " * min(depth + 1, DEEPEST_INDENT)
                  + f"- up to {node.unlisted} more: ready, and yet to wait for anything")
        rarest_first = sorted(node.children.values(), key=lambda child: child.count)
        due += [(child, depth + 1) for child in reversed(rarest_first)]


class TasksCommand(gdb.Command):
    """Print the tree of whorl's tasks, with alike tasks counted together."""

    def __init__(self):
        super().__init__("whorl-tasks", gdb.COMMAND_STACK)

    def invoke(self, _argument, _from_terminal):
        if gdb.selected_thread() is None:
            raise gdb.GdbError("whorl-tasks needs a process or a core file")
        thread, frame = gdb.selected_thread(), gdb.selected_frame()
        symbol_at.cache_clear()
        try:
            process = Process()
        except gdb.error as cause:
            raise gdb.GdbError(f"cannot find whorl's tasks; is the program stripped? {cause}")
        finally:
            thread.switch()
            frame.select()
        roots = process.payloads(process.at.roots)
        if not roots:
            print("no runtime")
        for number, root in enumerate(roots, start=1):
            top, total = process.tree(root)
            print(f"runtime {number}: {total} task{'s' * (total != 1)}")
            print_tree(top)


TasksCommand()
