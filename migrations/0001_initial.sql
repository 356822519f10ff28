-- One set of migrations serves SQLite and PostgreSQL, so it keeps to TEXT and BIGINT.
-- Times are milliseconds since 1970. Deleting an installation deletes everything of it.

-- Installation 0 is the operator: its schemas are shared, and it owns the server's own jobs.
CREATE TABLE installations (
    id           BIGINT PRIMARY KEY,
    served_at    BIGINT NOT NULL DEFAULT 0,
    paused_until BIGINT NOT NULL DEFAULT 0
);
INSERT INTO installations (id) VALUES (0);

CREATE TABLE deliveries (
    guid        TEXT PRIMARY KEY,
    received_at BIGINT NOT NULL
);
CREATE INDEX deliveries_by_age ON deliveries (received_at);

-- One row for each thing to look at. Another event about it raises `generation`.
CREATE TABLE jobs (
    id           TEXT PRIMARY KEY,
    installation BIGINT NOT NULL REFERENCES installations ON DELETE CASCADE,
    repository   BIGINT NOT NULL,
    lane         TEXT NOT NULL,
    task         TEXT NOT NULL,
    delivery     TEXT NOT NULL,
    request      TEXT NOT NULL,
    generation   BIGINT NOT NULL DEFAULT 0,
    announced    BIGINT NOT NULL DEFAULT 0,
    attempts     BIGINT NOT NULL DEFAULT 0,
    last_error   TEXT NOT NULL DEFAULT '',
    queued_at    BIGINT NOT NULL,
    run_at       BIGINT NOT NULL,
    lease        TEXT NOT NULL DEFAULT '',
    leased_until BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX jobs_by_lane ON jobs (lane, run_at);

-- The latest review of a pull request or merge group, written before its check run is created.
CREATE TABLE reviews (
    installation BIGINT NOT NULL REFERENCES installations ON DELETE CASCADE,
    repository   BIGINT NOT NULL,
    subject      TEXT NOT NULL,
    head         TEXT NOT NULL,
    base         TEXT NOT NULL,
    request      TEXT NOT NULL,
    external_id  TEXT NOT NULL,
    finished     BIGINT NOT NULL,
    updated_at   BIGINT NOT NULL,
    PRIMARY KEY (installation, repository, subject)
);

-- `finding` is a fingerprint, or empty for every finding of the rule.
CREATE TABLE dismissals (
    installation BIGINT NOT NULL REFERENCES installations ON DELETE CASCADE,
    repository   BIGINT NOT NULL,
    pull         BIGINT NOT NULL,
    rule         TEXT NOT NULL,
    finding      TEXT NOT NULL,
    author       TEXT NOT NULL,
    reason       TEXT NOT NULL,
    updated_at   BIGINT NOT NULL,
    PRIMARY KEY (installation, repository, pull, rule, finding)
);

-- `cluster` is empty for every cluster. `repository` is 0 unless a push stored the set.
CREATE TABLE schema_sets (
    installation BIGINT NOT NULL REFERENCES installations ON DELETE CASCADE,
    cluster      TEXT NOT NULL,
    source       TEXT NOT NULL,
    version      BIGINT NOT NULL,
    repository   BIGINT NOT NULL,
    digest       TEXT NOT NULL,
    definitions  BIGINT NOT NULL,
    content      TEXT NOT NULL,
    stored_at    BIGINT NOT NULL,
    checked_at   BIGINT NOT NULL,
    PRIMARY KEY (installation, cluster, source, version)
);

-- Tokens are kept as digests, here and below, so that reading the database yields none.
CREATE TABLE upload_tokens (
    installation BIGINT NOT NULL REFERENCES installations ON DELETE CASCADE,
    cluster      TEXT NOT NULL,
    digest       TEXT NOT NULL UNIQUE,
    PRIMARY KEY (installation, cluster)
);

CREATE TABLE pages (
    digest       TEXT PRIMARY KEY,
    installation BIGINT NOT NULL REFERENCES installations ON DELETE CASCADE,
    repository   BIGINT NOT NULL,
    html         TEXT NOT NULL,
    expires_at   BIGINT NOT NULL
);

CREATE TABLE setup_tokens (
    digest     TEXT PRIMARY KEY,
    expires_at BIGINT NOT NULL
);

CREATE TABLE app (
    singleton      BIGINT PRIMARY KEY CHECK (singleton = 1),
    id             BIGINT NOT NULL,
    private_key    TEXT NOT NULL,
    webhook_secret TEXT NOT NULL
);

-- When a recurring job last began a run that it completed.
CREATE TABLE marks (
    name      TEXT PRIMARY KEY,
    marked_at BIGINT NOT NULL
);
