/* Part of fake-sdk.c: the port handles of SDK 6. A handle of the wrong kind, or from an earlier design, aborts. */

typedef enum { CLASSIC_PORT = 0x706f7274, AXI_PORT, LITE, FULL, STREAM } Kind;

typedef struct {
  Kind kind;
  Board *board;
  int design;
} Port;

/* Never freed, so that a stale handle is caught for certain. */
static Port *newPort(Board *b, Kind kind) {
  Port *port = malloc(sizeof *port);
  *port = (Port){kind, b, b->design};
  return port;
}

static Board *boardOf(Port *port, Kind kind) {
  if (port->kind != kind || port->design != port->board->design) abort();
  return port->board;
}

static int getPort(Board *b, Kind kind, Port **port) {
  TRANSACT(b);
  if (b->isAxi != (kind == AXI_PORT)) return UNSUPPORTED;
  *port = newPort(b, kind);
  return 0;
}
int okFrontPanel_GetFPGADataPortClassic(Board *b, Port **port) { return getPort(b, CLASSIC_PORT, port); }
int okFrontPanel_GetFPGADataPortAXI(Board *b, Port **port) { return getPort(b, AXI_PORT, port); }
