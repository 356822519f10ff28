-- Each check run from just before it is created until it is known to be completed. `job` is the id
-- of the job that must complete it, and `check_id` is 0 until GitHub has answered.
CREATE TABLE open_checks (
    external_id  TEXT PRIMARY KEY,
    installation BIGINT NOT NULL REFERENCES installations ON DELETE CASCADE,
    repository   BIGINT NOT NULL,
    job          TEXT NOT NULL,
    subject      TEXT NOT NULL,
    head         TEXT NOT NULL,
    check_id     BIGINT NOT NULL DEFAULT 0,
    cause        TEXT NOT NULL DEFAULT '',
    opened_at    BIGINT NOT NULL,
    swept_at     BIGINT NOT NULL
);
INSERT INTO open_checks (external_id, installation, repository, job, subject, head, opened_at, swept_at)
SELECT external_id, installation, repository,
       CAST(repository AS TEXT) || '/' || CASE WHEN subject LIKE 'pull/%' THEN subject ELSE 'group/' || head END,
       subject, head, updated_at, updated_at
FROM reviews WHERE finished = 0
ON CONFLICT DO NOTHING;

-- What the last review of this head concluded by itself, as JSON, or empty.
ALTER TABLE reviews ADD COLUMN outcome TEXT NOT NULL DEFAULT '';

-- `/presync unignore` leaves a row too, so that the later command wins in whatever order they run.
ALTER TABLE dismissals ADD COLUMN undone BIGINT NOT NULL DEFAULT 0;

-- Why it is paused: how many rate limits it has met in a row, or that it is suspended.
ALTER TABLE installations ADD COLUMN limits BIGINT NOT NULL DEFAULT 0;
ALTER TABLE installations ADD COLUMN suspended BIGINT NOT NULL DEFAULT 0;
