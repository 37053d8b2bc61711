"""Writes simulated SQTT streams, for what no real capture has. No GPU made these.

Each token goes at `stream.time`, which the caller moves on, in fours on gfx9. Waves are on the
traced CU unless another is named.
"""

BASE = 0x7F12_3400_0000  # where code object 1 is loaded
ENTRY = 0x100


class Stream:
    def __init__(self, header):
        self.time = 0
        self.clock = 0
        self.digits = []
        self.put(header, 64)

    def put(self, token, size):
        assert 0 <= token < 1 << size
        self.digits.append(f"{token:0{size // 4}x}"[::-1])

    def offset(self):
        return sum(map(len, self.digits)) // 2

    def align(self):
        if sum(map(len, self.digits)) % 2:
            self.put(0, 4)

    def bytes(self):
        digits = "".join(self.digits)
        digits += "0" * (-(len(digits) - (16 if self.generation == 9 else 0)) % 64)
        return bytes.fromhex(digits[::-1])[::-1]

    def announce(self, code_object=1, base=BASE, size=0x10000, unload=False):
        fields = [(2, base & 0xFFFFFFFF), (3, base >> 32), (1, size), (4, 0)]
        for field, value in [*fields, (0, code_object << 2 | 2 | unload)]:
            self.user_data(2, field << 8 | 4)
            self.user_data(2, value)

    def launch(self, address=BASE + ENTRY):
        self.compute_register(0xC, address >> 8 & 0xFFFFFFFF)
        self.compute_register(0xD, address >> 40)
        self.compute_register(0x7, 256)
        self.dispatch()

    def run(self, kinds, slot=0):
        """Issues instructions 8 cycles apart. A number is the target of the jump before it."""
        for kind in kinds.split() if isinstance(kinds, str) else kinds:
            if isinstance(kind, int):
                self.new_pc(BASE + kind, slot)
                continue
            self.time += 8
            self.immediate(slot) if kind == "wait" else self.issue(kind, slot)

    def wave(self, kinds, slot=0):
        self.start(slot)
        self.run(kinds, slot)
        self.finish(slot)

    def finish(self, slot=0):
        """s_endpgm, and the wave's end."""
        if self.generation == 9:
            self.run("message", slot)
        self.time += 8
        self.end(slot)


class Cdna(Stream):
    generation = 9
    cu = 1
    OPCODES = dict(smem=0, salu=1, vmem=2, valu=5, lds=6, setpc=7, jump=12, next=13, message=15)
    OPCODES |= dict(replay=21, trap=29)

    def __init__(self, chip=4):
        super().__init__(0x11 | chip << 13 | 0xF << 16 | self.cu << 20)

    def token(self, kind, fields, size):
        assert self.time % 4 == 0
        while self.clock < self.time:
            rounds = min(255, (self.time - self.clock) // 4)
            self.put(rounds << 4, 16)
            self.clock += 4 * rounds
        self.put(kind | fields, size)

    def place(self, slot, cu):
        return (self.cu if cu is None else cu) << 6 | slot << 10

    def user_data(self, index, value):
        self.token(2, 1 << 7 | 1 << 15 | (0xC340 + index) << 16 | value << 32, 64)

    def compute_register(self, address, value):
        self.token(15, 1 << 7 | address << 9 | value << 16, 48)

    def dispatch(self):
        self.compute_register(0, 1)

    def start(self, slot=0, cu=None, lanes=64):
        self.token(3, self.place(slot, cu) | lanes << 22, 32)

    def end(self, slot=0, cu=None):
        self.token(6, self.place(slot, cu), 16)

    def outcome(self, slot, code):
        self.token(13, code << 8 + 2 * slot, 32)

    def stall(self, slot=0):
        self.outcome(slot, 1)

    def issue(self, kind, slot=0):
        self.outcome(slot, 2)
        self.token(10, slot << 5 | self.OPCODES[kind] << 11, 16)

    def immediate(self, slot=0):
        self.outcome(slot, 3)

    def new_pc(self, address, slot=0):
        self.token(11, slot << 5 | address >> 2 << 16, 64)

    def shader_data(self, value, slot=0, cu=None):
        self.token(12, self.place(slot, cu) | value << 16, 48)

    def lose(self):
        self.token(0, 2 << 13, 16)

    def save(self, slot=0):
        self.token(0, 6 << 13, 16)
        self.start(slot, lanes=65)
        self.run("salu vmem", slot)
        self.end(slot)

    def restore(self, slot=0):
        self.start(slot, lanes=65)
        self.run("vmem salu", slot)
        self.return_from_trap(slot)

    def return_from_trap(self, slot=0):
        self.run("setpc", slot)


class Rdna(Stream):
    cu = 2
    OPCODES = dict(salu=0, smem=1, jump=3, next=4, setpc=5, trap=6, message=9, double=15)
    OPCODES |= dict(barrier=19, lds=41, vmem=47, neighbour_lds=81, trap_return=117, wmma=141)

    def __init__(self, generation, flags=0):
        self.generation = generation
        super().__init__(0x11 | generation - 8 << 7 | self.cu << 15 | flags)

    def timestamp(self, value, reading=False, loss=False):
        if self.generation == 10:
            self.put(1 | (2 if reading else 1) << 14 | value << 16, 64)
        elif self.generation == 11:
            self.put(1 | loss << 8 | reading << 9 | value << 12, 48)
        else:
            self.put(1 | reading << 7 | loss << 8 | value << 12, 64)

    def token(self, token, size, delta_at, longest=7):
        delta = self.time - self.clock
        self.clock = self.time
        if longest < delta <= 19:
            self.put(0b1000 | delta - 4 << 4, 8)
        elif delta > longest:
            self.timestamp(delta)
        self.put(token | (delta if delta <= longest else 0) << delta_at, size)

    def register(self, address, value, compute):
        self.token(0b1001 | compute << 15 | address << 16 | value << 32, 64, 4)

    def user_data(self, index, value):
        self.register(0xC340 + index, value, self.generation == 10)

    def compute_register(self, address, value):
        self.register(address, value, True)

    def dispatch(self):
        self.token(0b1110001 | 2 << 18 | 1 << 20, 64, 7)

    def start(self, slot=0, cu=None, lanes=32, workgroup=None):
        cu = self.cu if cu is None else cu
        token = 0b01100 | cu << 10 | slot << (15 if self.generation == 12 else 13) | lanes << 25
        if workgroup is None:
            self.token(token, 32, 5, longest=3)
        else:
            self.token(token | 1 << 4 | workgroup << 33, 40, 5, longest=3)

    def end(self, slot=0, cu=None):
        self.token(0b10101 | (self.cu if cu is None else cu) << 11 | slot << 15, 20, 5)

    def stall(self, slot=0):
        late = self.generation < 12
        self.time += late
        self.token(0b10100 | 1 << 8 + slot, 24, 5)

    def issue(self, kind, slot=0):
        if kind == "valu":
            self.token(0b011 | slot << 7, 12, 3)
        elif self.generation == 12:
            self.token(0b010 | slot << 7 | self.OPCODES[kind] << 12, 20, 3)
        else:
            self.token(0b010 | slot << 8 | self.OPCODES[kind] << 13, 20, 4)

    def immediate(self, slot=0):
        self.token(0b1101 | slot << 7, 12, 4)

    def new_pc(self, address, slot=0):
        size = 72 if self.generation == 12 else 64
        self.token(0b0100001 | slot << 11 | address >> 2 << 16, size, 8)

    def shader_data(self, value, slot=0, cu=None, short=False):
        cu = self.cu if cu is None else cu
        if self.generation == 12:
            token = 0b110 | short << 6 | cu << 13 | slot << 17 | value << 22
            self.token(token, 32 if short else 56, 7)
        else:
            token = 0b110 | short << 4 | cu << 11 | slot << 15 | value << 20
            self.token(token, 28 if short else 52, 5)

    def misc(self, bit):
        self.token(0b1010001 | 1 << 16 + bit, 24, 7)

    def lose(self):
        self.misc(0) if self.generation == 10 else self.timestamp(0, loss=True)

    def save(self, slot=0):
        self.misc(3)
        self.start(slot, lanes=66)
        self.run("salu vmem", slot)

    def restore(self, slot=0):
        self.start(slot, lanes=68)
        self.run("vmem salu", slot)
        self.return_from_trap(slot)

    def return_from_trap(self, slot=0):
        self.run("trap_return", slot)


GENERATIONS = [9, 10, 11, 12]


def new_stream(generation, entry=ENTRY, **options):
    """A stream in which code object 1 has been announced and dispatched."""
    stream = Cdna(**options) if generation == 9 else Rdna(generation, **options)
    stream.user_data(2, 0x434F5200)
    stream.announce()
    stream.launch(BASE + entry)
    stream.time = 100
    return stream
