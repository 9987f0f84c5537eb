/*
 * A stand-in for the vendor's library, with the ABI of the SDK that -DSDK=5 or -DSDK=6 names.
 * The serial number chooses the board:
 *
 *   LOOPBACK01  each out endpoint echoes its in endpoint; pipes 0x9F and 0xBF move half of what is asked
 *   COUNTERS01  the Counters design
 *   UNLOADED01  blank until it is configured, then the Counters design
 *   OCCUPIED01  listed, but held by another program
 *   IMPOSTOR01  opens a board that has another serial number
 *   AXILOOP001  SDK 6 only: a GEN3 board with no classic port; see fake-sdk-axi.c
 *
 * All are unplugged while the file named by okFP_FAKE_UNPLUGGED exists.
 * Listing them crashes or hangs if okFP_FAKE_FAULT is "crash" or "hang".
 */
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { FAILED = -1, DONE_NOT_HIGH = -3, NOT_OPEN = -8, BAD_ENDPOINT = -9, BAD_BLOCK = -10, UNSUPPORTED = -15, BAD_PARAMETER = -20 };
enum { NO_DESIGN = SDK == 6 ? -26 : UNSUPPORTED };
enum { BANK = 32, PIPE_BYTES = 65536, REGISTERS = 256 };

typedef struct {
  char deviceID[33], serialNumber[11], productName[128];
  int productID, deviceInterface, usbSpeed, versions[4];
  char flags[3];
  int wireWidth, triggerWidth, pipeWidth, registerAddressWidth, registerDataWidth;
} DeviceInfo;
_Static_assert(sizeof(DeviceInfo) == 224, "a size that the vendor's library accepts");

typedef struct {
  int id, type;
  char name[64], description[256];
  double min, max, step, value;
} Sensor;
_Static_assert(sizeof(Sensor) == 360, "the vendor's size");

/* Everything that configuring clears. */
typedef struct {
  uint32_t hostWireIns[BANK], wireIns[BANK], wireOuts[BANK], latches[BANK], triggerOuts[BANK];
  uint32_t registers[REGISTERS];
  uint8_t pipe[PIPE_BYTES], count1, count2;
} State;

typedef struct {
  char serial[11];
  int open, configured, isLoopback, isAxi, design;
  atomic_int busy;
  uint64_t ticks1, ticks2;
  State state;
} Board;

static const char *SERIALS[] = {"LOOPBACK01", "COUNTERS01", "UNLOADED01", "OCCUPIED01", "IMPOSTOR01",
#if SDK == 6
                                "AXILOOP001"
#endif
};

static int isPlugged(void) {
  const char *marker = getenv("okFP_FAKE_UNPLUGGED");
  return !marker || access(marker, F_OK) != 0;
}

static int inBank(int address, int first) { return address >= first && address < first + BANK; }

static void runCounters(Board *b) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  uint64_t clocks = now.tv_sec * 200000000ull + now.tv_nsec / 5;
  uint64_t ticks1 = clocks / 0x400001, ticks2 = clocks / 0x100001;
  uint32_t control = b->state.wireIns[0];
  if ((control & 1) && ticks1 != b->ticks1) b->state.count1 = 0;
  if (!(control & 3)) b->state.count1 += ticks1 - b->ticks1;
  if (control & 4) b->state.count2 += ticks2 - b->ticks2;
  b->ticks1 = ticks1;
  b->ticks2 = ticks2;
}

int okFrontPanel_IsOpen(Board *b) { return b->open && isPlugged(); }

/* Takes a little time, as USB does, and fails if another thread is in here meanwhile. */
static int transact(Board *b) {
  if (!okFrontPanel_IsOpen(b)) return NOT_OPEN;
  if (!b->configured) return NO_DESIGN;
  if (atomic_exchange(&b->busy, 1)) return FAILED;
  usleep(100);
  runCounters(b);
  b->busy = 0;
  return 0;
}
#define TRANSACT(b) do { int code = transact(b); if (code < 0) return code; } while (0)

#if SDK == 6
#include "fake-sdk-ports.c"
#include "fake-sdk-axi.c"
#define CLASSIC(name) okFPGADataPortClassic_##name
#define BOARD_OF(port) boardOf(port, CLASSIC_PORT)
#else
#define CLASSIC(name) okFrontPanel_##name
#define BOARD_OF(board) board
#endif

const char *okFrontPanel_GetAPIVersionString(void) { return SDK == 6 ? "6.1.0" : "5.2.3"; }

void *okFrontPanelDevices_Construct(const char *realm, char **error) {
  const char *fault = getenv("okFP_FAKE_FAULT");
  if (fault && !strcmp(fault, "crash")) raise(SIGSEGV);
  while (fault && !strcmp(fault, "hang")) pause();
  if (!*realm) return SERIALS;
  *error = strdup("no such realm");
  return NULL;
}
void okFrontPanelDevices_Destruct(void *list) {}
int okFrontPanelDevices_GetCount(void *list) { return isPlugged() ? sizeof SERIALS / sizeof *SERIALS : 0; }
void okFrontPanelDevices_GetSerial(void *list, int index, char *serial) { strcpy(serial, SERIALS[index]); }
const char *okError_GetMessage(const char *error) { return error; }
void okError_Free(char *error) { free(error); }

Board *okFrontPanelDevices_Open(void *list, const char *serial) {
  for (int i = 0; i < okFrontPanelDevices_GetCount(list); i++) {
    if ((*serial && strcmp(serial, SERIALS[i])) || !strcmp(serial, "OCCUPIED01")) continue;
    Board *b = calloc(1, sizeof *b);
    strcpy(b->serial, strcmp(serial, "IMPOSTOR01") ? SERIALS[i] : "STRANGER01");
    b->open = 1;
    b->configured = strcmp(b->serial, "UNLOADED01") != 0;
    b->isLoopback = !strcmp(b->serial, "LOOPBACK01");
    b->isAxi = !strcmp(b->serial, "AXILOOP001");
    return b;
  }
  return NULL;
}
void okFrontPanel_Close(Board *b) { b->open = 0; }
void okFrontPanel_Destruct(Board *b) { free(b); }

int okFrontPanel_GetDeviceInfoWithSize(Board *b, DeviceInfo *info, unsigned size) {
  if (size != sizeof *info) return BAD_PARAMETER;
  *info = (DeviceInfo){"Fake board", "", "XEM7310-A75", 43, 3, 3, {1, 0, 1, 0}, {0, 0, 1}, 32, 32, 32, 32, 32};
  strcpy(info->serialNumber, b->serial);
  if (b->isAxi) info->deviceInterface = 4;
  return 0;
}

int okFrontPanel_ConfigureFPGAFromMemory(Board *b, const uint8_t *data, unsigned long length) {
  if (!okFrontPanel_IsOpen(b)) return NOT_OPEN;
  runCounters(b);
  memset(&b->state, 0, sizeof b->state);
  b->design++;
  b->configured = length > 0;
  return b->configured ? 0 : DONE_NOT_HIGH;
}
int okFrontPanel_IsFrontPanelEnabled(Board *b) { return b->configured; }

int CLASSIC(SetWireInValue)(void *port, int address, unsigned long value, unsigned long mask) {
  Board *b = BOARD_OF(port);
  if (!inBank(address, 0x00)) return BAD_ENDPOINT;
  if (value > UINT32_MAX || mask > UINT32_MAX) return BAD_PARAMETER;
  b->state.hostWireIns[address] = (b->state.hostWireIns[address] & ~mask) | (value & mask);
  return 0;
}
int CLASSIC(GetWireInValue)(void *port, int address, uint32_t *value) {
  Board *b = BOARD_OF(port);
  if (!inBank(address, 0x00)) return BAD_ENDPOINT;
  *value = b->state.hostWireIns[address];
  return 0;
}
int CLASSIC(UpdateWireIns)(void *port) {
  Board *b = BOARD_OF(port);
  TRANSACT(b);
  memcpy(b->state.wireIns, b->state.hostWireIns, sizeof b->state.wireIns);
  return 0;
}
int CLASSIC(UpdateWireOuts)(void *port) {
  Board *b = BOARD_OF(port);
  TRANSACT(b);
  uint32_t counts[BANK] = {b->state.count1, b->state.count2};
  memcpy(b->state.wireOuts, b->isLoopback ? b->state.wireIns : counts, sizeof counts);
  return 0;
}
unsigned long CLASSIC(GetWireOutValue)(void *port, int address) {
  Board *b = BOARD_OF(port);
  return inBank(address, 0x20) ? b->state.wireOuts[address - 0x20] : 0;
}

int CLASSIC(ActivateTriggerIn)(void *port, int address, int bit) {
  Board *b = BOARD_OF(port);
  if (!inBank(address, 0x40)) return BAD_ENDPOINT;
  TRANSACT(b);
  if (b->isLoopback) b->state.latches[address - 0x40] |= 1u << bit;
  else if (address == 0x40 && bit <= 2) b->state.count2 = bit == 0 ? 0 : b->state.count2 + (bit == 1 ? 1 : -1);
  return 0;
}
int CLASSIC(UpdateTriggerOuts)(void *port) {
  Board *b = BOARD_OF(port);
  TRANSACT(b);
  memcpy(b->state.triggerOuts, b->state.latches, sizeof b->state.latches);
  memset(b->state.latches, 0, sizeof b->state.latches);
  return 0;
}
uint32_t CLASSIC(GetTriggerOutVector)(void *port, int address) {
  Board *b = BOARD_OF(port);
  return inBank(address, 0x60) ? b->state.triggerOuts[address - 0x60] : 0;
}

static long transfer(Board *b, int address, int first, int block, long length, void *to, const void *from) {
  if (!inBank(address, first)) return BAD_ENDPOINT;
  if (block < 16 || block > 16384 || (block & (block - 1))) return BAD_BLOCK;
  if (length % block || length > PIPE_BYTES) return UNSUPPORTED;
  TRANSACT(b);
  if (address == first + BANK - 1) length /= 2;
  if (length > 0) memcpy(to, from, length);
  return length;
}
long CLASSIC(WriteToBlockPipeIn)(void *port, int address, int block, long length, uint8_t *data) {
  Board *b = BOARD_OF(port);
  return transfer(b, address, 0x80, block, length, b->state.pipe, data);
}
long CLASSIC(ReadFromBlockPipeOut)(void *port, int address, int block, long length, uint8_t *data) {
  Board *b = BOARD_OF(port);
  return transfer(b, address, 0xA0, block, length, data, b->state.pipe);
}
long CLASSIC(WriteToPipeIn)(void *port, int address, long length, uint8_t *data) {
  return CLASSIC(WriteToBlockPipeIn)(port, address, 16, length, data);
}
long CLASSIC(ReadFromPipeOut)(void *port, int address, long length, uint8_t *data) {
  return CLASSIC(ReadFromBlockPipeOut)(port, address, 16, length, data);
}

int CLASSIC(WriteRegister)(void *port, uint32_t address, uint32_t value) {
  Board *b = BOARD_OF(port);
  TRANSACT(b);
  b->state.registers[address % REGISTERS] = value;
  return 0;
}
int CLASSIC(ReadRegister)(void *port, uint32_t address, uint32_t *value) {
  Board *b = BOARD_OF(port);
  TRANSACT(b);
  *value = b->state.registers[address % REGISTERS];
  return 0;
}

int *okDeviceSensors_Construct(void) { return calloc(1, sizeof(int)); }
void okDeviceSensors_Destruct(int *count) { free(count); }
int okDeviceSensors_GetSensorCount(int *count) { return *count; }
Sensor okDeviceSensors_GetSensor(int *count, int index) {
  return (Sensor){index, 6, "FPGA Temp", "On the die", -256, 255, 0.0625, 38.5};
}
int okFrontPanel_GetDeviceSensors(Board *b, int *count) {
  if (!okFrontPanel_IsOpen(b)) return NOT_OPEN;
  *count = 1;
  return 0;
}

/* LOOPBACK01 has a camera on port A, and one number. The other boards have no settings. */
static const char *KEYS[] = {"SYZYGY0_PRODUCT_MODEL", "VIO1_VOLTAGE"};
void *okDeviceSettings_Construct(void) { return malloc(1); }
void okDeviceSettings_Destruct(void *settings) { free(settings); }
int *okDeviceSettingNames_Construct(void) { return calloc(1, sizeof(int)); }
void okDeviceSettingNames_Destruct(int *count) { free(count); }
int okDeviceSettingNames_GetCount(int *count) { return *count; }
const char *okDeviceSettingNames_Get(int *count, int index) { return KEYS[index]; }
int okFrontPanel_GetDeviceSettings(Board *b, void *settings) { return b->isLoopback ? 0 : UNSUPPORTED; }
int okDeviceSettings_List(void *settings, int *count) { return *count = 2, 0; }
int okDeviceSettings_GetInt(void *settings, const char *key, uint32_t *value) { return *value = 330, 0; }
int okDeviceSettings_GetString(void *settings, const char *key, int length, char *text) {
  if (strcmp(key, KEYS[0])) return FAILED;
  strncpy(text, "SZG-CAMERA-AR0330", length);
  return 0;
}
