# What each GPU can do at best, from its maker's data sheet: dense, at the boost clock.
#
# A GPU is the first entry that has all of its `words` in its name, or else the first of its
# architecture and number of compute units. Rates are in TFLOP/s, by the fastest unit for that type,
# and `memory` is in GB/s, as is `link`, the host's in one direction. `half` is for float16 and,
# unless it is given too, bfloat16. `byte` is for 8-bit types. A MI250 shows as two GPUs.
- {words: [V100, PCIE], units: 80, float64: 7, float32: 14, half: 112, bfloat16: 14, memory: 900,
   link: 16}
- {words: [V100S], units: 80, float64: 8.2, float32: 16.4, half: 130, bfloat16: 16.4, memory: 1134,
   link: 16}
- {words: [V100], units: 80, float64: 7.8, float32: 15.7, half: 125, bfloat16: 15.7, memory: 900,
   link: 16}
- {words: [T4], units: 40, float32: 8.1, half: 65, bfloat16: 8.1, byte: 130, memory: 320,
   link: 16}
- {words: [A100, 80GB, PCIE], units: 108, float64: 19.5, float32: 19.5, tf32: 156, half: 312,
   byte: 624, memory: 1935, link: 32}
- {words: [A100, 80GB], units: 108, float64: 19.5, float32: 19.5, tf32: 156, half: 312, byte: 624,
   memory: 2039, link: 32}
- {words: [A100], units: 108, float64: 19.5, float32: 19.5, tf32: 156, half: 312, byte: 624,
   memory: 1555, link: 32}
- {words: [A30], units: 56, float64: 10.3, float32: 10.3, tf32: 82, half: 165, byte: 330,
   memory: 933, link: 32}
- {words: [A40], units: 84, float32: 37.4, tf32: 74.8, half: 149.7, byte: 299.3, memory: 696,
   link: 32}
- {words: [A10], units: 72, float32: 31.2, tf32: 62.5, half: 125, byte: 250, memory: 600,
   link: 32}
- {words: [L4], units: 58, float32: 30.3, tf32: 60, half: 121, byte: 242.5, memory: 300, link: 32}
- {words: [L40S], units: 142, float32: 91.6, tf32: 183, half: 362, byte: 733, memory: 864,
   link: 32}
- {words: [H100, PCIE], units: 114, float64: 51.2, float32: 51.2, tf32: 378, half: 756, byte: 1513,
   memory: 2039, link: 64}
- {words: [H100, NVL], units: 132, float64: 60, float32: 60, tf32: 417.5, half: 835.5, byte: 1670.5,
   memory: 3938, link: 64}
- {words: [H100], units: 132, float64: 66.9, float32: 66.9, tf32: 494.7, half: 989.4, byte: 1978.9,
   memory: 3352, link: 64}
- {words: [H200, NVL], units: 132, float64: 60, float32: 60, tf32: 417.5, half: 835.5, byte: 1670.5,
   memory: 4800, link: 64}
- {words: [H200], units: 132, float64: 66.9, float32: 66.9, tf32: 494.7, half: 989.4, byte: 1978.9,
   memory: 4800, link: 64}
- {words: [GH200], units: 132, float64: 66.9, float32: 66.9, tf32: 494.7, half: 989.4, byte: 1978.9,
   memory: 4000, link: 450}
- {words: [B200], units: 148, float64: 37, float32: 75, tf32: 1100, half: 2250, byte: 4500,
   memory: 7700, link: 64}
- {words: [GB200], units: 152, float64: 40, float32: 80, tf32: 1250, half: 2500, byte: 5000,
   memory: 8000, link: 450}

- {words: [MI210], architecture: gfx90a, units: 104, float64: 45.3, float32: 45.3, half: 181,
   byte: 181, memory: 1638, link: 32}
- {words: [MI250X], architecture: gfx90a, units: 110, float64: 47.9, float32: 47.9, half: 191.5,
   byte: 191.5, memory: 1638, link: 32}
- {words: [MI250], architecture: gfx90a, units: 104, float64: 45.3, float32: 45.3, half: 181,
   byte: 181, memory: 1638, link: 32}
- {words: [MI300A], architecture: gfx942, units: 228, float64: 122.6, float32: 122.6, tf32: 490.3,
   half: 980.6, byte: 1961.2, memory: 5300, link: 5300}
- {words: [MI300X], architecture: gfx942, units: 304, float64: 163.4, float32: 163.4, tf32: 653.7,
   half: 1307.4, byte: 2614.9, memory: 5300, link: 64}
- {words: [MI325X], architecture: gfx942, units: 304, float64: 163.4, float32: 163.4, tf32: 653.7,
   half: 1307.4, byte: 2614.9, memory: 6000, link: 64}
- {words: [MI350X], architecture: gfx950, units: 256, float64: 72.1, float32: 144.2, half: 2309.6,
   byte: 4614, memory: 8000, link: 64}
- {words: [MI355X], architecture: gfx950, units: 256, float64: 78.6, float32: 157.3, half: 2516.6,
   byte: 5033.2, memory: 8000, link: 64}
- {words: [MI100], architecture: gfx908, units: 120, float64: 11.5, float32: 46.1, half: 184.6,
   bfloat16: 92.3, byte: 184.6, memory: 1229, link: 32}
