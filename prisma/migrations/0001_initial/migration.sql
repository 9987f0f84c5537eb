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
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  revision bigint NOT NULL DEFAULT 0
);
CREATE INDEX ON users (revision);
CREATE TRIGGER mirrored BEFORE INSERT OR UPDATE ON users FOR EACH ROW EXECUTE FUNCTION stamp_revision();

CREATE TABLE tokens (
  id uuid PRIMARY KEY,
  user_id uuid NOT NULL REFERENCES users,
  name text NOT NULL,
  hash text NOT NULL UNIQUE,
  admin boolean NOT NULL,
  danger danger NOT NULL,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  expires_at timestamptz(3) NOT NULL,
  revoked_at timestamptz(3),
  revision bigint NOT NULL DEFAULT 0
);
CREATE INDEX ON tokens (user_id);
CREATE INDEX ON tokens (revision);
CREATE TRIGGER mirrored BEFORE INSERT OR UPDATE ON tokens FOR EACH ROW EXECUTE FUNCTION stamp_revision();

CREATE TABLE benches (
  id uuid PRIMARY KEY,
  name text NOT NULL,
  join_hash text NOT NULL UNIQUE,
  join_expires_at timestamptz(3) NOT NULL,
  public_key text,
  catalog text,
  quarantine text,
  settled_at timestamptz(3) NOT NULL DEFAULT now(),
  last_instance text,
  removed_at timestamptz(3),
  revision bigint NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX ON benches (name) WHERE removed_at IS NULL;
CREATE INDEX ON benches (revision);
CREATE TRIGGER mirrored
  BEFORE INSERT OR UPDATE OF name, join_hash, join_expires_at, public_key, catalog, quarantine, removed_at ON benches
  FOR EACH ROW EXECUTE FUNCTION stamp_revision();

-- Every start of a gateway writes a hash chain of its own, so replicas never wait for each other.
CREATE TABLE audit_chains (
  id integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
  started_at timestamptz(3) NOT NULL DEFAULT now()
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
  via text,
  bench text COLLATE "C",
  device text,
  serial text,
  tool text COLLATE "C",
  risk text,
  arguments text,
  outcome text COLLATE "C",
  detail text,
  PRIMARY KEY (chain, position)
);
-- Ids are UUIDv7, so their order is the order in time.
CREATE INDEX audit_by_id ON audit_rows (id);
CREATE INDEX audit_by_user ON audit_rows (user_name, id) WHERE tool IS NOT NULL;
CREATE INDEX audit_by_bench ON audit_rows (bench, id) WHERE tool IS NOT NULL;
CREATE INDEX audit_by_tool ON audit_rows (tool, id) WHERE tool IS NOT NULL;
CREATE INDEX audit_by_failure ON audit_rows (outcome, id) WHERE outcome <> 'ok';

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE EXCEPTION 'the audit history is append-only';
END $$;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_rows
  FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
