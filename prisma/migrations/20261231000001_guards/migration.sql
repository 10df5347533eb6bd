-- What must never change is held here, so that no bug in Pawl and no stray query can rewrite the record.

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE EXCEPTION '% on "%" is refused: the record is append-only', TG_OP, TG_TABLE_NAME
    USING ERRCODE = 'integrity_constraint_violation';
END $$;

DO $$
DECLARE name text;
BEGIN
  FOREACH name IN ARRAY ARRAY['AuditEntry', 'Generation', 'Harness', 'Suite', 'TaskVersion', 'Blob', 'TraceEvent', 'LedgerEntry', 'ImportedEvent'] LOOP
    EXECUTE format('CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON %I
      FOR EACH STATEMENT EXECUTE FUNCTION refuse_change()', name);
  END LOOP;
  FOREACH name IN ARRAY ARRAY['AuditHead', 'Project', 'Modification', 'Experiment', 'Batch', 'Trial', 'Session', 'LoopRun'] LOOP
    EXECUTE format('CREATE TRIGGER never_deleted BEFORE DELETE OR TRUNCATE ON %I
      FOR EACH STATEMENT EXECUTE FUNCTION refuse_change()', name);
  END LOOP;
END $$;

CREATE TRIGGER only_rises BEFORE UPDATE ON "AuditHead" FOR EACH ROW
  WHEN (NEW.number < OLD.number) EXECUTE FUNCTION refuse_change();

CREATE TRIGGER only_rises BEFORE UPDATE ON "Project" FOR EACH ROW
  WHEN (NEW.generation < OLD.generation) EXECUTE FUNCTION refuse_change();

CREATE TRIGGER content_is_fixed BEFORE UPDATE ON "Modification" FOR EACH ROW
  WHEN ((NEW.payload, NEW.layer, NEW.metric, NEW.description, NEW."parentId", NEW."proposedBy")
    IS DISTINCT FROM (OLD.payload, OLD.layer, OLD.metric, OLD.description, OLD."parentId", OLD."proposedBy"))
  EXECUTE FUNCTION refuse_change();

CREATE TRIGGER only_legal_moves BEFORE UPDATE ON "Modification" FOR EACH ROW
  WHEN (NEW.state <> OLD.state AND (OLD.state, NEW.state) NOT IN (
    ('proposed', 'validated'), ('proposed', 'rejected'), ('proposed', 'active'),
    ('validated', 'proposed'), ('validated', 'rejected'), ('validated', 'active'),
    ('rejected', 'active'), ('active', 'retired'), ('retired', 'active')))
  EXECUTE FUNCTION refuse_change();

-- Its spend may still grow, as the trials that were cut short report theirs.
CREATE TRIGGER verdict_is_final BEFORE UPDATE ON "Experiment" FOR EACH ROW
  WHEN (OLD.status <> 'running' AND to_jsonb(NEW) - 'spend' <> to_jsonb(OLD) - 'spend')
  EXECUTE FUNCTION refuse_change();

CREATE TRIGGER result_is_final BEFORE UPDATE ON "Trial" FOR EACH ROW
  WHEN (OLD.status IN ('finished', 'lost', 'cancelled')) EXECUTE FUNCTION refuse_change();

CREATE TRIGGER result_is_final BEFORE UPDATE ON "Session" FOR EACH ROW
  WHEN (OLD."endedAt" IS NOT NULL) EXECUTE FUNCTION refuse_change();

-- A pair is a plan until it is counted. The ones still ahead are dropped as their experiment ends.
CREATE FUNCTION keep_counted_pair() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF OLD.index < (SELECT (reading ->> 'pairs')::int FROM "Experiment" WHERE id = OLD."experimentId") THEN
    RAISE EXCEPTION 'DELETE on "Pair" is refused: the record is append-only'
      USING ERRCODE = 'integrity_constraint_violation';
  END IF;
  RETURN OLD;
END $$;

CREATE TRIGGER counted_is_kept BEFORE DELETE ON "Pair" FOR EACH ROW EXECUTE FUNCTION keep_counted_pair();
CREATE TRIGGER never_changed BEFORE UPDATE OR TRUNCATE ON "Pair" FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
