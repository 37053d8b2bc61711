"""Runs one wave of a compiled kernel, from its disassembly. No GPU is involved.

It knows the integer instructions that the kernels in kernels/ compile to, and fails on any other.
"""

import functools
import json
import operator
import re
import struct
from collections import defaultdict, namedtuple
from pathlib import Path

from support import run
from threadtrace.programs import llvm

INPUT, OUTPUT, ARGUMENTS = 0x7E00_0010_0000, 0x7E00_0020_0000, 0x7E00_0030_0000
PRIVATE, SHARED = 0x2000_0000 << 32, 0x1000_0000 << 32  # where flat addresses reach these
WORD = 0xFFFFFFFF

Place = namedtuple("Place", "wave simd cu workgroup", defaults=[0, 0, 0, 0])
Step = namedtuple("Step", "address mnemonic target marker")  # a target only where it jumped
Register = namedtuple("Register", "file first count")

NAMED = {"m0": 124, "null": 125, "exec_lo": 126, "exec_hi": 127, "vcc_lo": 106, "vcc_hi": 107}
NAMED |= {"flat_scratch_lo": 102, "flat_scratch_hi": 103}
PAIRS = {"vcc": 106, "exec": 126}
CONSTANTS = {"off": 0, "src_private_base": PRIVATE, "src_shared_base": SHARED}
NO_EFFECT = ("s_nop", "s_wait", "s_delay", "s_barrier", "s_sendmsg", "s_clause", "s_set_inst")
NO_EFFECT += ("buffer_gl0_inv", "global_inv", "global_wb")

ARITHMETIC = {
    "mov": lambda a: a,
    "movk": lambda a: signed(a, 16),
    "accvgpr_read": lambda a: a,
    "accvgpr_write": lambda a: a,
    "add": operator.add,
    "add_nc": operator.add,
    "add3": lambda a, b, c: a + b + c,
    "sub": operator.sub,  # its borrow is not used
    "sub_co": operator.sub,
    "mul_lo": operator.mul,
    "and": operator.and_,
    "andn2": lambda a, b: a & ~b,
    "and_not1": lambda a, b: a & ~b,
    "or": operator.or_,
    "xor": operator.xor,
    "xor3": lambda a, b, c: a ^ b ^ c,
    "xad": lambda a, b, c: (a ^ b) + c,
    "lshl": lambda a, b: a << (b & 63),
    "lshr": lambda a, b: a >> (b & 63),
    "lshlrev": lambda a, b: b << (a & 63),
    "lshrrev": lambda a, b: b >> (a & 63),
    "lshl_add": lambda a, b, c: (a << (b & 63)) + c,
    "bfe": lambda a, b: signed(a >> (b & 31), b >> 16),  # only the signed scalar one
    "sext_i32": lambda a: signed(a, 16),
}
COMPARISONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "gt")}
COMPARISONS["lg"] = operator.ne


def signed(value, bits):
    value &= (1 << bits) - 1
    return value - (value >> bits - 1 << bits)


@functools.cache
def parse_operand(text):
    if match := re.fullmatch(r"([sva])\[?(\d+)(?::(\d+)\])?", text):
        file, first, last = match.groups()
        return Register(file, int(first), int(last or first) - int(first) + 1)
    if text in NAMED or text in PAIRS:
        return Register("s", (NAMED | PAIRS)[text], 1 + (text in PAIRS))
    if match := re.fullmatch(r"(?:lit\()?(-?(?:0x[0-9a-f]+|\d+))\)?", text):
        return int(match[1], 0)
    return CONSTANTS.get(text, text)


class Instruction:
    def __init__(self, text, size):
        self.text, self.size = text, size
        text, _, twin = text.partition(" :: ")
        self.twin = Instruction(twin, 0) if twin else None
        self.mnemonic, *words = re.findall(r"\w+\(.*?\)|[^\s,]\S*?(?=,? |$)", text)
        self.options = dict(word.split(":", 1) for word in words if re.match(r"\w+:", word))
        self.operands = [parse_operand(word) for word in words if not re.match(r"\w+:", word)]
        # v_dual_add_nc_u32_e32 is "add_nc", of 32 bits.
        parts = re.fullmatch(r"(\w+?)_(?:dual_)?(\w+?)(?:_[biu](\d+))?(?:_e\d\d)?", self.mnemonic)
        self.unit, self.name, self.bits = parts[1], parts[2], int(parts[3] or 32)


class Kernel:
    def __init__(self, path):
        listing = run(llvm("llvm-objdump"), "-d", "-t", path).stdout
        self.lines = {
            int(address, 16): (text, 4 * len(words.split()))
            for text, address, words in re.findall(
                r"^\t(\S.*?) *// (\w+): ((?:[0-9A-F]{8} ?)+)", listing, re.MULTILINE
            )
        }
        self.entry = int(re.search(r"(\w+) <kernel>:", listing)[1], 16)
        # The kernel's descriptor says which registers it is given, and how wide its waves are.
        descriptor = int(re.search(r"^(\w+) .* kernel.kd$", listing, re.MULTILINE)[1], 16)
        [properties] = struct.unpack_from("<H", Path(path).read_bytes(), descriptor + 56)
        self.arguments_register = sum(n for bit, n in enumerate([4, 2, 2]) if properties >> bit & 1)
        self.wave_size = 32 if properties >> 10 & 1 else 64
        self.at = functools.cache(lambda address: Instruction(*self.lines[address]))


class Wave:
    """Runs `kernel(in, out)`, and keeps its `steps` and each lane's word of `output`."""

    def __init__(self, kernel, inputs, place, clock=lambda steps: 0):
        self.kernel, self.place, self.clock = kernel, place, clock
        self.lanes = range(kernel.wave_size)
        self.scalars = defaultdict(int)
        self.vectors = defaultdict(int, {("v", 0, lane): lane for lane in self.lanes})
        self.memory = defaultdict(int, {INPUT + 4 * i: value for i, value in enumerate(inputs)})
        self.store(ARGUMENTS, 0, INPUT | OUTPUT << 64, 4)
        self.write(Register("s", kernel.arguments_register, 2), ARGUMENTS)
        self.exec = Register("s", PAIRS["exec"], kernel.wave_size // 32)
        self.vcc = Register("s", PAIRS["vcc"], kernel.wave_size // 32)
        self.write(self.exec, -1)
        self.scc = False
        self.steps = []
        self.run()
        self.output = [self.memory[OUTPUT + 4 * lane] for lane in self.lanes]
        self.markers = [step.marker for step in self.steps if step.marker is not None]

    def run(self):
        self.pc = self.kernel.entry
        while (instruction := self.kernel.at(self.pc)).mnemonic != "s_endpgm":
            assert len(self.steps) < 100_000, "the wave does not end"
            self.next, self.target, self.marker = self.pc + instruction.size, None, None
            if instruction.mnemonic.startswith(NO_EFFECT):
                pass
            elif instruction.name.partition("_")[0] in ("load", "store", "read", "write"):
                self.access(instruction)
            elif instruction.unit == "s":
                self.control(instruction) or self.scalar(instruction)
            else:
                self.vector(instruction)
            self.steps.append(Step(self.pc, instruction.mnemonic, self.target, self.marker))
            self.pc = self.next if self.target is None else self.target

    def read(self, operand, lane=0, bits=32):
        if isinstance(operand, int):
            return operand & (1 << bits) - 1
        file, first, count = operand
        value = 0
        for i in range(count):
            word = self.scalars[first + i] if file == "s" else self.vectors[file, first + i, lane]
            value |= word << 32 * i
        return value

    def write(self, register, value, lane=0):
        file, first, count = register
        for i in range(count):
            if file != "s":
                self.vectors[file, first + i, lane] = value >> 32 * i & WORD
            elif first != NAMED["null"]:
                self.scalars[first + i] = value >> 32 * i & WORD

    def active_lanes(self):
        mask = self.read(self.exec)
        return [lane for lane in self.lanes if mask >> lane & 1]

    def control(self, instruction):
        """Returns whether it was a jump or a marker."""
        name, operands = instruction.name, instruction.operands
        if name == "branch" or name.startswith("cbranch"):
            conditions = dict(scc=self.scc, vcc=self.read(self.vcc), exec=self.read(self.exec))
            tested = re.fullmatch("cbranch_(scc|vcc|exec)(.*)", name)
            if not tested or bool(conditions[tested[1]]) == (tested[2] in ("1", "nz")):
                self.target = self.next + 4 * signed(operands[0], 16)
        elif name in ("setpc", "swappc"):
            self.target = self.read(operands[-1])
            if name == "swappc":
                self.write(operands[0], self.next)
        elif name.startswith("ttracedata"):
            assert self.active_lanes(), "a marker in a branch that no lane took"
            before = self.kernel.at(self.steps[-1].address).text if self.steps else ""
            assert operands or not re.match(r"s_(?!cmp)\w+ m0,", before), "m0 is read too soon"
            self.marker = operands[0] & 0xFF if operands else self.scalars[NAMED["m0"]]
        else:
            return False
        return True

    def hardware_register(self, text):
        """The bits of other fields are ones, to catch a read that is too wide."""
        name, offset, size = re.fullmatch(r"hwreg\(HW_REG_(\w+), (\d+), (\d+)\)", text).groups()
        wave, simd, cu, workgroup = self.place
        identities = {
            "HW_ID": 0xFFF0F0C0 | wave | simd << 4 | cu << 8 | workgroup << 16,
            "HW_ID1": 0xFFFFC0E0 | wave | simd << 8 | cu << 10,
            "HW_ID2": 0xFFE0FFFF | workgroup << 16,
        }
        name = name.removeprefix("WAVE_")
        value = self.clock(len(self.steps)) if name == "SHADER_CYCLES_LO" else identities[name]
        return value >> int(offset) & (1 << int(size)) - 1

    def scalar(self, instruction):
        name, bits, (destination, *sources) = (
            instruction.name,
            instruction.bits,
            instruction.operands,
        )
        if name == "getreg":
            return self.write(destination, self.hardware_register(sources[0]))
        values = [self.read(source, bits=max(bits, 32)) for source in sources]
        if name.startswith("cmp_"):
            self.scc = COMPARISONS[name[4:]](self.read(destination, bits=bits), values[0])
        elif name.startswith("bitcmp"):
            self.scc = self.read(destination) >> values[0] & 1 == int(name[-1])
        elif name == "getpc":
            self.write(destination, self.next)
        elif name == "cselect":
            self.write(destination, values[0 if self.scc else 1])
        elif name.endswith("_saveexec"):
            old = self.read(self.exec)
            self.write(self.exec, ARITHMETIC[name.removesuffix("_saveexec")](values[0], old))
            self.write(destination, old)
            self.scc = self.read(self.exec) != 0
        elif name in ("add", "add_co", "addc", "add_co_ci", "addk"):
            if name == "addk":
                values = [self.read(destination), signed(values[0], 16) & WORD]
            total = sum(values) + (self.scc and name in ("addc", "add_co_ci"))
            self.write(destination, total)
            self.scc = total > WORD
        else:
            self.write(destination, ARITHMETIC[name](*values))
            if name not in ("mov", "movk", "sext_i32", "add_nc"):
                self.scc = self.read(destination) != 0

    def vector(self, instruction):
        name, (destination, *sources) = instruction.name, instruction.operands
        lanes = self.active_lanes()
        if name == "readlane":
            self.write(destination, self.read(sources[0], self.read(sources[1])))
        elif name == "readfirstlane":
            self.write(destination, self.read(sources[0], min(lanes, default=0)))
        elif name == "writelane":
            self.write(destination, self.read(sources[0]), self.read(sources[1]))
        elif name.startswith("cmp"):
            *_, a, b = instruction.operands
            compare, bits = COMPARISONS[name.partition("_")[2]], instruction.bits
            hits = [n for n in lanes if compare(self.read(a, n, bits), self.read(b, n, bits))]
            self.write(self.exec if "cmpx" in name else destination, sum(1 << n for n in hits))
        elif name in ("add_co", "addc_co", "add_co_ci"):
            carry_out, a, b, *carry_in = sources
            carries = self.read(carry_in[0]) if carry_in else 0
            totals = {n: self.read(a, n) + self.read(b, n) + (carries >> n & 1) for n in lanes}
            for lane, total in totals.items():
                self.write(destination, total, lane)
            self.write(carry_out, sum(total >> 32 << n for n, total in totals.items()))
        else:
            halves = filter(None, (instruction, instruction.twin))
            results = [(h.operands[0], self.lane_result(h, n), n) for h in halves for n in lanes]
            for result in results:
                self.write(*result)

    def lane_result(self, instruction, lane):
        name, sources = instruction.name, instruction.operands[1:]
        values = [self.read(source, lane, instruction.bits) for source in sources]
        if name == "cndmask":
            return values[values[2] >> lane & 1]
        if name == "pk_mov":
            low, high = json.loads(instruction.options.get("op_sel", "[0,0]"))
            return values[0] >> 32 * low & WORD | values[1] >> 32 * high << 32
        if name == "bitop3":
            table = int(instruction.options["bitop3"], 0)
            rows = (sum((v >> i & 1) << 2 - k for k, v in enumerate(values)) for i in range(32))
            return sum((table >> row & 1) << i for i, row in enumerate(rows))
        if name == "bpermute":
            return self.read(sources[1], values[0] // 4 % len(self.lanes))
        return ARITHMETIC[name](*values)

    def access(self, instruction):
        unit, operands = instruction.unit, list(instruction.operands)
        is_load = instruction.name.startswith(("load", "read"))
        data = operands.pop(0 if is_load or unit == "buffer" else 1)
        offset = int(instruction.options.get("offset", "0"), 0)
        lanes = [0] if unit == "s" else self.active_lanes()
        for lane in lanes:
            address = self.address(unit, operands, lane) + offset
            if is_load:
                words = [self.memory[self.cell(address + 4 * i, lane)] for i in range(data.count)]
                self.write(data, sum(word << 32 * i for i, word in enumerate(words)), lane)
            else:
                self.store(address, lane, self.read(data, lane), data.count)

    def address(self, unit, operands, lane):
        values = [self.read(operand, lane) for operand in operands if not isinstance(operand, str)]
        if unit != "buffer":
            return {"scratch": PRIVATE, "ds": SHARED}.get(unit, 0) + sum(values)
        vector, resource, scalar = values
        base, stride = resource & (1 << 48) - 1, resource >> 48 & 0x3FFF
        if base == 0:  # gfx90a's stack, whose pointer counts the bytes of all lanes
            return PRIVATE + vector + scalar // 64
        if "idxen" in operands:
            return base + scalar + (vector & WORD) * stride + (vector >> 32)
        return base + scalar + vector

    def cell(self, address, lane):
        return (lane, address) if address >> 32 == PRIVATE >> 32 else address

    def store(self, address, lane, value, count):
        for i in range(count):
            self.memory[self.cell(address + 4 * i, lane)] = value >> 32 * i & WORD
