launch ca44ed5b5a0b
host vm
realtime_offset 1798717942631383639
part vm-0-ca44ed5b5a0b-0
part vm-744-ca44ed5b5a0b-0
part vm-launcher-ca44ed5b5a0b-0
