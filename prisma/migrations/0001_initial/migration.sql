-- Each change to a mirrored table takes that table's next revision. The counter's row lock puts revisions in
-- commit order, so a gateway catches up by reading the rows above the last one it saw. Rows are never deleted.
CREATE TABLE revisions (
  table_name text PRIMARY KEY,
  revision bigint NOT NULL
);

CREATE FUNCTION stamp_revision() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO revisions VALUES (TG_TABLE_NAME, 1)
  ON CONFLICT (table_name) DO UPDATE SET revision = revisions.revision + 1
  RETURNING revision INTO NEW.revision;
  RETURN NEW;
END $$;

CREATE TYPE role AS ENUM ('admin', 'engineer', 'viewer');
CREATE TYPE danger AS ENUM ('deny', 'ask', 'allow');

CREATE TABLE secrets (
  name text PRIMARY KEY,
  sealed text NOT NULL
);

CREATE TABLE signing_keys (
  id uuid PRIMARY KEY,
  sealed text NOT NULL,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  retired_at timestamptz(3),
  revision bigint NOT NULL DEFAULT 0
);
CREATE TRIGGER mirrored BEFORE INSERT OR UPDATE ON signing_keys FOR EACH ROW EXECUTE FUNCTION stamp_revision();

CREATE TABLE users (
  id uuid PRIMARY KEY,
  name text NOT NULL UNIQUE,
  role role NOT NULL,
  service boolean NOT NULL DEFAULT false,
  groups text[] NOT NULL DEFAULT '{}',
  role_default boolean NOT NULL DEFAULT true,
  password_hash text,
  sso_subject text UNIQUE,
  vouched boolean NOT NULL DEFAULT false,
  disabled boolean NOT NULL DEFAULT false,
  suspended boolean NOT NULL DEFAULT false,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  removed_at timestamptz(3),
  revision bigint NOT NULL DEFAULT 0
);
CREATE INDEX ON users (revision);
CREATE TRIGGER mirrored BEFORE INSERT OR UPDATE ON users FOR EACH ROW EXECUTE FUNCTION stamp_revision();

CREATE TABLE groups (
  name text PRIMARY KEY
);

CREATE TABLE invitations (
  user_id uuid PRIMARY KEY REFERENCES users,
  hash text NOT NULL UNIQUE,
  vouched boolean NOT NULL,
  token_id uuid,
  expires_at timestamptz(3) NOT NULL
);

CREATE TABLE sign_in_attempts (
  key text PRIMARY KEY,
  count integer NOT NULL,
  until timestamptz(3) NOT NULL
);
CREATE INDEX ON sign_in_attempts (until);

CREATE TABLE tokens (
  id uuid PRIMARY KEY,
  user_id uuid NOT NULL REFERENCES users,
  parent_id uuid REFERENCES tokens,
  reservation_id uuid,
  client text,
  session boolean NOT NULL DEFAULT false,
  name text NOT NULL,
  hash text NOT NULL UNIQUE,
  admin boolean NOT NULL,
  read_only boolean NOT NULL DEFAULT false,
  danger danger NOT NULL,
  benches text[] NOT NULL DEFAULT '{*}',
  tools text[] NOT NULL DEFAULT '{*}',
  rate integer,
  tool_budget integer NOT NULL DEFAULT 100,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  expires_at timestamptz(3) NOT NULL,
  last_used_at timestamptz(3),
  revoked_at timestamptz(3),
  suspended boolean NOT NULL DEFAULT false,
  revision bigint NOT NULL DEFAULT 0
);
CREATE INDEX ON tokens (user_id);
CREATE INDEX ON tokens (parent_id);
CREATE INDEX ON tokens (reservation_id) WHERE reservation_id IS NOT NULL;
CREATE INDEX ON tokens (revision);
CREATE TRIGGER mirrored BEFORE INSERT OR UPDATE OF expires_at, revoked_at, suspended ON tokens
  FOR EACH ROW EXECUTE FUNCTION stamp_revision();

CREATE TYPE effect AS ENUM ('allow', 'deny');

CREATE TABLE policies (
  id uuid PRIMARY KEY,
  effect effect NOT NULL,
  user_name text,
  group_name text,
  benches text[] NOT NULL,
  labels jsonb NOT NULL,
  tools text[] NOT NULL,
  risks text[] NOT NULL,
  note text NOT NULL,
  removed_at timestamptz(3),
  revision bigint NOT NULL DEFAULT 0
);
CREATE INDEX ON policies (revision);
CREATE TRIGGER mirrored BEFORE INSERT OR UPDATE ON policies FOR EACH ROW EXECUTE FUNCTION stamp_revision();

CREATE TYPE confirmation_state AS ENUM ('pending', 'accepted', 'refused', 'used', 'standing');

CREATE TABLE oauth_records (
  key text PRIMARY KEY,
  sealed text NOT NULL,
  grant_id text,
  used_at timestamptz(3),
  expires_at timestamptz(3) NOT NULL
);
CREATE INDEX ON oauth_records (grant_id);
CREATE INDEX ON oauth_records (expires_at);

CREATE TABLE confirmations (
  id uuid PRIMARY KEY,
  user_name text NOT NULL,
  token text NOT NULL,
  client text,
  bench text NOT NULL,
  device text NOT NULL,
  serial text NOT NULL,
  tool text NOT NULL,
  arguments text NOT NULL,
  call_hash text NOT NULL,
  hold_id uuid NOT NULL,
  tools text[] NOT NULL DEFAULT '{}',
  state confirmation_state NOT NULL DEFAULT 'pending',
  decided_by text,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  expires_at timestamptz(3) NOT NULL
);
CREATE INDEX ON confirmations (user_name, expires_at);

CREATE TABLE jobs (
  id uuid PRIMARY KEY,
  user_id uuid NOT NULL REFERENCES users,
  token_id uuid NOT NULL,
  bench text NOT NULL,
  kind text,
  tool text NOT NULL,
  writes boolean NOT NULL,
  cancelled boolean NOT NULL DEFAULT false,
  started_at timestamptz(3) NOT NULL,
  deadline timestamptz(3) NOT NULL,
  ended_at timestamptz(3),
  outcome text,
  text text,
  output text
);
CREATE INDEX ON jobs (deadline);

CREATE TABLE scripts (
  name text NOT NULL,
  version integer NOT NULL,
  description text NOT NULL,
  parameters text,
  code text NOT NULL,
  user_name text NOT NULL,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  removed boolean NOT NULL DEFAULT false,
  PRIMARY KEY (name, version)
);

CREATE TYPE draft_state AS ENUM ('pending', 'approved', 'rejected', 'replaced', 'withdrawn');

-- Old drafts are deleted, so a gateway reads which are approved afresh at each revision.
CREATE TABLE profile_drafts (
  id uuid PRIMARY KEY,
  key text NOT NULL,
  sha256 text NOT NULL,
  yaml text NOT NULL,
  about text NOT NULL,
  state draft_state NOT NULL DEFAULT 'pending',
  user_name text NOT NULL,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  decided_by text,
  decided_at timestamptz(3),
  reason text,
  revision bigint NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX ON profile_drafts (key) WHERE state = 'approved';
CREATE TRIGGER mirrored BEFORE INSERT OR UPDATE ON profile_drafts FOR EACH ROW EXECUTE FUNCTION stamp_revision();

CREATE TABLE benches (
  id uuid PRIMARY KEY,
  name text NOT NULL,
  join_hash text NOT NULL UNIQUE,
  join_expires_at timestamptz(3) NOT NULL,
  public_key text,
  catalog text,
  denials jsonb NOT NULL DEFAULT '{}',
  deployments jsonb NOT NULL DEFAULT '{}',
  quarantine text,
  draining text,
  pending_stop text,
  settled_at timestamptz(3) NOT NULL DEFAULT now(),
  last_instance text,
  removed_at timestamptz(3),
  revision bigint NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX ON benches (name) WHERE removed_at IS NULL;
CREATE INDEX ON benches (revision);
CREATE TRIGGER mirrored
  BEFORE INSERT OR UPDATE OF name, join_hash, join_expires_at, public_key, catalog, denials, deployments, quarantine,
    draining, pending_stop, removed_at
  ON benches
  FOR EACH ROW EXECUTE FUNCTION stamp_revision();

CREATE EXTENSION IF NOT EXISTS btree_gist;
CREATE TYPE reservation_kind AS ENUM ('automatic', 'explicit', 'command', 'maintenance');
CREATE TYPE reservation_state AS ENUM ('queued', 'booked', 'active', 'ended');

CREATE TABLE reservations (
  id uuid PRIMARY KEY,
  kind reservation_kind NOT NULL,
  state reservation_state NOT NULL,
  user_id uuid NOT NULL REFERENCES users,
  user_name text NOT NULL,
  token_id uuid NOT NULL,
  request_id text,
  fingerprint text,
  wanted_ids uuid[] NOT NULL,
  selector jsonb,
  count integer NOT NULL DEFAULT 1,
  duration_ms double precision NOT NULL,
  priority integer NOT NULL DEFAULT 1,
  hands_on boolean NOT NULL DEFAULT false,
  note text NOT NULL DEFAULT '',
  guests text[] NOT NULL DEFAULT '{}',
  holds jsonb NOT NULL DEFAULT '[]',
  was_queued boolean NOT NULL DEFAULT false,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  starts_at timestamptz(3),
  ends_at timestamptz(3),
  latest_end timestamptz(3),
  patience_ms double precision,
  idle_ms double precision,
  lapses_at timestamptz(3),
  end_reason text,
  revision bigint NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX ON reservations (user_id, request_id) WHERE request_id IS NOT NULL;
CREATE INDEX ON reservations (state) WHERE state <> 'ended';
CREATE INDEX ON reservations (revision);
CREATE TRIGGER mirrored BEFORE INSERT OR UPDATE ON reservations FOR EACH ROW EXECUTE FUNCTION stamp_revision();

-- When each bench is, was or will be held. Whatever a gateway believes, no two overlap.
CREATE TABLE slots (
  reservation_id uuid NOT NULL REFERENCES reservations,
  bench_id uuid NOT NULL REFERENCES benches,
  during tstzrange NOT NULL,
  PRIMARY KEY (reservation_id, bench_id),
  CONSTRAINT one_holder EXCLUDE USING gist (bench_id WITH =, during WITH &&)
);

CREATE FUNCTION copy_slots() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM slots WHERE reservation_id = NEW.id;
  INSERT INTO slots SELECT NEW.id, "benchId", tstzrange(NEW.starts_at, NEW.ends_at)
  FROM jsonb_to_recordset(NEW.holds) AS hold ("benchId" uuid);
  RETURN NULL;
END $$;
CREATE TRIGGER slotted AFTER INSERT OR UPDATE OF holds, starts_at, ends_at ON reservations
  FOR EACH ROW EXECUTE FUNCTION copy_slots();

CREATE TABLE request_keys (
  hash text PRIMARY KEY,
  seen_at timestamptz(3) NOT NULL DEFAULT now()
);
CREATE INDEX request_keys_seen_at_idx ON request_keys (seen_at);

CREATE TABLE replicas (
  id uuid PRIMARY KEY,
  address text NOT NULL,
  version text NOT NULL,
  bench_ids uuid[] NOT NULL,
  seen_at timestamptz(3) NOT NULL DEFAULT now()
);

CREATE TABLE webhooks (
  id uuid PRIMARY KEY,
  origin text NOT NULL,
  sealed text NOT NULL,
  events text[] NOT NULL,
  benches text[] NOT NULL
);

CREATE TABLE deliveries (
  id uuid PRIMARY KEY,
  webhook_id uuid NOT NULL REFERENCES webhooks ON DELETE CASCADE,
  key text NOT NULL,
  body text NOT NULL,
  attempts integer NOT NULL DEFAULT 0,
  due_at timestamptz(3),
  result text,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  UNIQUE (webhook_id, key)
);
CREATE INDEX ON deliveries (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX ON deliveries (created_at);

CREATE TABLE artifacts (
  id uuid PRIMARY KEY,
  call_id uuid NOT NULL,
  bench text,
  sha256 text NOT NULL,
  bytes double precision NOT NULL,
  description jsonb NOT NULL,
  stored boolean NOT NULL,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  expires_at timestamptz(3) NOT NULL
);
CREATE INDEX ON artifacts (call_id);
CREATE INDEX ON artifacts (sha256);
CREATE INDEX ON artifacts (expires_at);

-- Every start of a gateway writes a hash chain of its own, so replicas never wait for each other.
CREATE TABLE audit_chains (
  id integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
  started_at timestamptz(3) NOT NULL DEFAULT now(),
  -- Signed: the position and hash of the last row that retention has deleted.
  checkpoint text
);

-- A row with a `tool` is an intent. A row with an `outcome` says how the intent with the same `id` ended.
-- A refusal has both.
CREATE TABLE audit_rows (
  chain integer NOT NULL,
  position bigint NOT NULL,
  id uuid NOT NULL,
  at timestamptz(3) NOT NULL,
  duration_ms double precision,
  from_edge boolean,
  hash bytea NOT NULL,
  user_name text COLLATE "C",
  token text,
  client text,
  via text COLLATE "C",
  bench text COLLATE "C",
  device text,
  serial text,
  tool text COLLATE "C",
  risk text,
  arguments text,
  confirmation text,
  parent text COLLATE "C",
  outcome text COLLATE "C",
  detail text,
  wire text,
  PRIMARY KEY (chain, position)
);
-- Ids are UUIDv7, so their order is the order in time.
CREATE INDEX audit_by_id ON audit_rows (id);
CREATE INDEX audit_by_user ON audit_rows (user_name, id) WHERE tool IS NOT NULL;
CREATE INDEX audit_by_bench ON audit_rows (bench, id) WHERE tool IS NOT NULL;
CREATE INDEX audit_by_tool ON audit_rows (tool, id) WHERE tool IS NOT NULL;
CREATE INDEX audit_by_parent ON audit_rows (parent, id) WHERE parent IS NOT NULL;
CREATE INDEX audit_by_way ON audit_rows (via, id) WHERE via <> 'mcp';
CREATE INDEX audit_by_danger ON audit_rows (id) WHERE risk = 'dangerous';
CREATE INDEX audit_failures ON audit_rows (id) WHERE outcome <> 'ok';
CREATE INDEX audit_by_failure ON audit_rows (outcome, id) WHERE outcome <> 'ok';

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF TG_OP = 'DELETE' AND current_setting('benchgate.retention', true) = 'on' THEN RETURN NULL; END IF;
  RAISE EXCEPTION '% is append-only', TG_TABLE_NAME;
END $$;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_rows
  FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

CREATE TABLE sequences (
  id uuid PRIMARY KEY,
  name text NOT NULL,
  key text NOT NULL UNIQUE,
  latest integer NOT NULL,
  locked_by text
);

CREATE TABLE sequence_versions (
  sequence_id uuid NOT NULL REFERENCES sequences,
  version integer NOT NULL,
  name text NOT NULL,
  yaml text NOT NULL,
  sha256 text NOT NULL,
  user_name text NOT NULL,
  client text,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  PRIMARY KEY (sequence_id, version)
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON sequence_versions
  FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

CREATE TABLE sequence_approvals (
  id uuid PRIMARY KEY,
  sequence_id uuid NOT NULL,
  version integer NOT NULL,
  bench_id uuid NOT NULL,
  bench text NOT NULL,
  basis text NOT NULL,
  user_name text NOT NULL,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  withdrawn_by text,
  FOREIGN KEY (sequence_id, version) REFERENCES sequence_versions
);
CREATE INDEX approvals_by_version ON sequence_approvals (sequence_id, version);

CREATE TABLE sequence_runs (
  id uuid PRIMARY KEY,
  sequence_id uuid NOT NULL,
  version integer NOT NULL,
  bench text NOT NULL,
  serial_number text NOT NULL,
  verdict text NOT NULL,
  head text NOT NULL,
  steps text NOT NULL DEFAULT '',
  settled boolean NOT NULL DEFAULT false,
  FOREIGN KEY (sequence_id, version) REFERENCES sequence_versions
);
CREATE INDEX runs_by_sequence ON sequence_runs (sequence_id, id);
CREATE INDEX runs_by_serial_number ON sequence_runs (serial_number, id);
CREATE INDEX unsettled_runs ON sequence_runs (id) WHERE NOT settled;
