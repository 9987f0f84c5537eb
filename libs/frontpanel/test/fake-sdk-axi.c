/*
 * Part of fake-sdk.c: the AXI data port of AXILOOP001. AXI-Lite and AXI-Full each reach a memory of their own
 * at BASE, and the stream gives back what it was last given. A reset clears its bus's memory.
 * A timeout of 1 ms runs out. A stream moves at most STREAM_BYTES at once.
 */

#define BASE 0x180000000ull
enum { LITE_BYTES = 1024, FULL_BYTES = 4096, STREAM_BYTES = 4096, DEFAULT_MS = 5000, TIMEOUT = -2, UNMAPPED = -23 };

typedef struct { uint64_t bytes, transactions; } Statistics;

const char *okFrontPanel_GetErrorMessage(int code) { return code == UNMAPPED ? "AXI decode error" : NULL; }

Port *okFPGADataPortAXI_GetAXILite(Port *port) { return newPort(boardOf(port, AXI_PORT), LITE); }
Port *okFPGADataPortAXI_GetAXIFull(Port *port) { return newPort(boardOf(port, AXI_PORT), FULL); }
Port *okFPGADataPortAXI_GetAXIStream(Port *port) { return newPort(boardOf(port, AXI_PORT), STREAM); }

static uint64_t sizeOf(Kind kind) { return kind == LITE ? LITE_BYTES : kind == FULL ? FULL_BYTES : STREAM_BYTES; }
static uint8_t *memoryOf(Board *b, Kind kind) { return b->state.pipe + (kind - LITE) * FULL_BYTES; }

/* One of `in` and `out` is NULL. */
static int move(Port *bus, Kind kind, uint64_t address, const void *in, void *out, uint64_t size, uint32_t ms, uint64_t *moved) {
  Board *b = boardOf(bus, kind);
  TRANSACT(b);
  if (ms == 1) return TIMEOUT;
  if (kind == STREAM && size > STREAM_BYTES) size = STREAM_BYTES;
  if (address < BASE || address - BASE + size > sizeOf(kind)) return UNMAPPED;
  uint8_t *memory = memoryOf(b, kind) + (address - BASE);
  if (in) memcpy(memory, in, size);
  if (out) memcpy(out, memory, size);
  if (moved) *moved = size;
  return 0;
}

static int reset(Port *bus, Kind kind) {
  Board *b = boardOf(bus, kind);
  TRANSACT(b);
  memset(memoryOf(b, kind), 0, sizeOf(kind));
  return 0;
}

int okFrontPanelAXILite_ReadEx(Port *bus, uint64_t address, uint32_t *value, uint32_t ms) {
  return move(bus, LITE, address, NULL, value, 4, ms, NULL);
}
int okFrontPanelAXILite_WriteEx(Port *bus, uint64_t address, uint32_t value, uint32_t ms) {
  return move(bus, LITE, address, &value, NULL, 4, ms, NULL);
}
int okFrontPanelAXILite_ReadBulkEx(Port *bus, uint64_t address, uint32_t *words, uint64_t count, uint32_t ms, uint64_t *moved) {
  return move(bus, LITE, address, NULL, words, 4 * count, ms, moved);
}
int okFrontPanelAXILite_WriteBulkEx(Port *bus, uint64_t address, const uint32_t *words, uint64_t count, uint32_t ms, Statistics *done) {
  done->transactions = count;
  return move(bus, LITE, address, words, NULL, 4 * count, ms, &done->bytes);
}
int okFrontPanelAXILite_Read(Port *bus, uint64_t address, uint32_t *value) {
  return okFrontPanelAXILite_ReadEx(bus, address, value, DEFAULT_MS);
}
int okFrontPanelAXILite_Write(Port *bus, uint64_t address, uint32_t value) {
  return okFrontPanelAXILite_WriteEx(bus, address, value, DEFAULT_MS);
}
int okFrontPanelAXILite_ReadBulk(Port *bus, uint64_t address, uint32_t *words, uint64_t count, uint64_t *moved) {
  return okFrontPanelAXILite_ReadBulkEx(bus, address, words, count, DEFAULT_MS, moved);
}
int okFrontPanelAXILite_WriteBulk(Port *bus, uint64_t address, const uint32_t *words, uint64_t count, Statistics *done) {
  return okFrontPanelAXILite_WriteBulkEx(bus, address, words, count, DEFAULT_MS, done);
}
int okFrontPanelAXILite_Reset(Port *bus) { return reset(bus, LITE); }

int okFrontPanelAXIFull_Read(Port *bus, uint64_t address, uint8_t *data, uint64_t size, uint64_t *moved) {
  return move(bus, FULL, address, NULL, data, size, DEFAULT_MS, moved);
}
int okFrontPanelAXIFull_Write(Port *bus, uint64_t address, const uint8_t *data, uint64_t size, Statistics *done) {
  done->transactions = 1;
  return move(bus, FULL, address, data, NULL, size, DEFAULT_MS, &done->bytes);
}
int okFrontPanelAXIFull_Reset(Port *bus) { return reset(bus, FULL); }

int okFrontPanelAXIStream_ReadEx(Port *bus, uint8_t *data, uint64_t size, uint32_t ms, uint64_t *moved) {
  return move(bus, STREAM, BASE, NULL, data, size, ms, moved);
}
int okFrontPanelAXIStream_WriteEx(Port *bus, const uint8_t *data, uint64_t size, uint32_t ms, uint64_t *moved) {
  return move(bus, STREAM, BASE, data, NULL, size, ms, moved);
}
int okFrontPanelAXIStream_Read(Port *bus, uint8_t *data, uint64_t size, uint64_t *moved) {
  return okFrontPanelAXIStream_ReadEx(bus, data, size, DEFAULT_MS, moved);
}
int okFrontPanelAXIStream_Write(Port *bus, const uint8_t *data, uint64_t size, uint64_t *moved) {
  return okFrontPanelAXIStream_WriteEx(bus, data, size, DEFAULT_MS, moved);
}
int okFrontPanelAXIStream_Reset(Port *bus) { return reset(bus, STREAM); }
