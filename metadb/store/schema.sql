-- The meta-database. A change here needs a new SCHEMA_VERSION in connection.py, and its view of older files.
-- Gains, errors and scores are whole numbers of 1/10,000: one or two bytes each, where a REAL takes eight.
-- The evidence's promise and error are whole numbers of 1/100,000.
-- Only squared and absolute errors are REAL, because they come in the target's units, of any size.

CREATE TABLE datasets (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    family TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    target TEXT NOT NULL,  -- '' for the last column
    origin TEXT NOT NULL,
    licence TEXT NOT NULL,
    rows INTEGER,  -- NULL until it has been read
    task TEXT NOT NULL,  -- '' until it has been stated or read
    group_by TEXT NOT NULL,  -- a column's name, or ''
    order_by TEXT NOT NULL  -- a column's name, or ''
);

CREATE TABLE layouts (
    id INTEGER PRIMARY KEY,
    version INTEGER NOT NULL,
    names TEXT NOT NULL,  -- JSON: the order of the dataset's and the attributes' meta-features
    UNIQUE (version, names)
);

-- A table that was studied: a dataset's sample, a modified copy or all its rows.
CREATE TABLE variants (
    id INTEGER PRIMARY KEY,
    dataset INTEGER NOT NULL REFERENCES datasets ON DELETE CASCADE,
    label TEXT NOT NULL,
    row_limit INTEGER NOT NULL,
    seed INTEGER NOT NULL,
    modification TEXT NOT NULL,
    layout INTEGER NOT NULL REFERENCES layouts,
    features BLOB NOT NULL,
    UNIQUE (dataset, label)
);

CREATE TABLE software (id INTEGER PRIMARY KEY, ipt TEXT NOT NULL, scikit_learn TEXT NOT NULL);

CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    variant INTEGER NOT NULL REFERENCES variants ON DELETE CASCADE,
    model TEXT NOT NULL,
    rows INTEGER NOT NULL,
    evaluations INTEGER NOT NULL,
    effort_rows INTEGER, effort_evaluations INTEGER, effort_columns INTEGER, effort_seed INTEGER,
    software INTEGER NOT NULL REFERENCES software,
    cpu_seconds REAL,
    finished_at INTEGER NOT NULL,  -- Unix time
    accuracy INTEGER, balanced_accuracy INTEGER, roc_auc INTEGER, neg_log_loss INTEGER,
    accuracy_gain INTEGER, accuracy_error INTEGER,
    balanced_accuracy_gain INTEGER, balanced_accuracy_error INTEGER,
    roc_auc_gain INTEGER, roc_auc_error INTEGER,
    neg_log_loss_gain INTEGER, neg_log_loss_error INTEGER,
    r2 INTEGER, neg_mean_squared_error REAL, neg_mean_absolute_error REAL,
    r2_gain INTEGER, r2_error INTEGER,
    neg_mean_squared_error_gain REAL, neg_mean_squared_error_error REAL,
    neg_mean_absolute_error_gain REAL, neg_mean_absolute_error_error REAL,
    skill INTEGER, skill_gain INTEGER, skill_error INTEGER,
    UNIQUE (variant, model)
);

CREATE TABLE attributes (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);

CREATE TABLE changes (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    method TEXT,
    parameters TEXT,  -- JSON
    enabled INTEGER
);

CREATE TABLE probes (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    position INTEGER NOT NULL,
    change INTEGER NOT NULL REFERENCES changes,
    attribute INTEGER REFERENCES attributes,
    accuracy_gain INTEGER, accuracy_error INTEGER,
    balanced_accuracy_gain INTEGER, balanced_accuracy_error INTEGER,
    roc_auc_gain INTEGER, roc_auc_error INTEGER,
    neg_log_loss_gain INTEGER, neg_log_loss_error INTEGER,
    r2_gain INTEGER, r2_error INTEGER,
    neg_mean_squared_error_gain REAL, neg_mean_squared_error_error REAL,
    neg_mean_absolute_error_gain REAL, neg_mean_absolute_error_error REAL,
    skill_gain INTEGER, skill_error INTEGER,
    evidence_promise INTEGER, evidence_error INTEGER,
    evidence_changed INTEGER, evidence_made INTEGER, evidence_rivals INTEGER,
    partner INTEGER REFERENCES attributes,  -- a derived column's second input
    PRIMARY KEY (run, position)
) WITHOUT ROWID;

CREATE TABLE failures (
    dataset INTEGER NOT NULL REFERENCES datasets ON DELETE CASCADE,
    label TEXT NOT NULL,
    model TEXT NOT NULL,  -- '' if the table could not be read or characterised
    reason TEXT NOT NULL,
    failed_at INTEGER NOT NULL,
    PRIMARY KEY (dataset, label, model)
) WITHOUT ROWID;

-- One row. `revision` counts changes to the experience, and the rest describes `learned`.
CREATE TABLE state (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    revision INTEGER NOT NULL,
    learned_revision INTEGER,
    learned_layout INTEGER REFERENCES layouts,
    learned_version INTEGER,
    learned_methods TEXT,  -- JSON
    learned_at INTEGER
);

CREATE TABLE learned (name TEXT PRIMARY KEY, array BLOB NOT NULL);

CREATE VIEW all_effects AS
SELECT datasets.name AS dataset, family, task, group_by, order_by, label, modification, model, runs.rows,
    attributes.name AS attribute, partners.name AS partner, kind, changes.name, method, parameters,
    probes.accuracy_gain / 1e4 AS accuracy_gain, probes.accuracy_error / 1e4 AS accuracy_error,
    probes.balanced_accuracy_gain / 1e4 AS balanced_accuracy_gain,
    probes.balanced_accuracy_error / 1e4 AS balanced_accuracy_error,
    probes.roc_auc_gain / 1e4 AS roc_auc_gain, probes.roc_auc_error / 1e4 AS roc_auc_error,
    probes.neg_log_loss_gain / 1e4 AS neg_log_loss_gain, probes.neg_log_loss_error / 1e4 AS neg_log_loss_error,
    probes.r2_gain / 1e4 AS r2_gain, probes.r2_error / 1e4 AS r2_error,
    probes.neg_mean_squared_error_gain, probes.neg_mean_squared_error_error,
    probes.neg_mean_absolute_error_gain, probes.neg_mean_absolute_error_error,
    probes.skill_gain / 1e4 AS skill_gain, probes.skill_error / 1e4 AS skill_error,
    evidence_promise / 1e5 AS evidence_promise, evidence_error / 1e5 AS evidence_error,
    evidence_changed, evidence_made, evidence_rivals
FROM probes
JOIN runs ON runs.id = probes.run
JOIN variants ON variants.id = runs.variant
JOIN datasets ON datasets.id = variants.dataset
JOIN changes ON changes.id = probes.change
LEFT JOIN attributes ON attributes.id = probes.attribute
LEFT JOIN attributes AS partners ON partners.id = probes.partner;

CREATE VIEW effects AS
SELECT dataset, family, label, modification, model, rows, attribute, kind, name, method, parameters,
    accuracy_gain, accuracy_error, balanced_accuracy_gain, balanced_accuracy_error,
    roc_auc_gain, roc_auc_error, neg_log_loss_gain, neg_log_loss_error
FROM all_effects WHERE task = 'classification';
