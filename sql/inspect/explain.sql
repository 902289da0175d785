-- Why the event :event_id is in or out of the run :dag_run_id.

-- name: event()
SELECT CASE WHEN COUNT(*) = 0 THEN 'no_event' END AS error FROM asset_event WHERE id = :event_id

-- name: verdict()
-- Whether the rule takes an event is its own selection's answer. The rest only names the cause.
{{inspect/dry_run.applied()}},
routes AS (
  {{model/subscriptions.events(which_dags="dag_id = :dag_id", which_events="e.id = :event_id")}}
),
facts AS (
  SELECT
    timestamp,
    (SELECT misfit FROM fit) AS misfit,
    EXISTS (SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = :dag_run_id AND event_id = :event_id) AS linked,
    EXISTS (SELECT 1 FROM selected WHERE id = :event_id) AS is_selected,
    {{model/releases.queued(dag_id=":dag_id", event_id=":event_id")}} AS is_queued,
    (
      SELECT route FROM routes ORDER BY {{model/subscriptions.rank_of_route()}} LIMIT 1
    ) AS subscription,
    (
      SELECT MIN(other.id)
      FROM dagrun_asset_event AS link
      JOIN dag_run AS other ON other.id = link.dag_run_id
      WHERE link.event_id = :event_id AND other.id <> :dag_run_id AND other.dag_id = :dag_id
    ) AS other_dag_run_id
  FROM asset_event
  WHERE id = :event_id
),
causes AS (
  SELECT
    CASE
      WHEN other_dag_run_id IS NOT NULL THEN CASE
        WHEN linked AND {{inspect/inferred/causes.made_by_airflow_2(run_id="other.run_id")}} THEN 'major_upgrade'
      END
      WHEN linked OR is_queued OR misfit IS NOT NULL OR subscription IS NULL THEN NULL
      -- Whether another partition holds the event is no part of this question.
      ELSE NULLIF(
        {{inspect/inferred/causes.cause(
          route="subscription", is_partitioned=model/releases.is_partitioned(dag_id="dags.dag_id"),
          end_of_airflow_2="(SELECT {{inspect/inferred/causes.end_of_airflow_2()}} FROM dag_run WHERE dag_id = dags.dag_id)",
          by_window=":by_window")}},
        'unmapped_key'
      )
    END AS cause,
    other.run_id AS other_run_id
  FROM facts
  JOIN asset_event AS e ON e.id = :event_id
  LEFT JOIN dag AS dags ON dags.dag_id = :dag_id
  LEFT JOIN dag_run AS other ON other.id = other_dag_run_id
),
verdict AS (
  SELECT
    linked,
    {{times.iso_text(time="timestamp")}} AS timestamp,
    later_than,
    no_later_than,
    other_dag_run_id,
    other_run_id,
    cause,
    CASE
      WHEN :by_partition THEN CASE WHEN linked OR is_selected THEN 'partition' END
      -- Linking deletes the queue row, but without catchup there is no other way in.
      WHEN is_queued OR (:by_queue AND linked AND NOT {{inspect/run.catchup()}}) THEN 'queue'
      ELSE subscription
    END AS route,
    CASE
      WHEN linked THEN 'linked'
      WHEN misfit IS NOT NULL THEN 'run_takes_no_events'
      WHEN is_selected AND cause = 'alias_ignored' THEN cause
      WHEN is_selected AND EXISTS (SELECT 1 FROM dagrun_asset_event WHERE dag_run_id = :dag_run_id) THEN 'missed'
      WHEN is_selected THEN 'not_linked_yet'
      WHEN :by_partition THEN 'not_in_partition'
      WHEN NOT :by_window AND other_dag_run_id IS NOT NULL THEN 'consumed_by_another_run'
      /* if by_unconsumed */ /* if has_record */
      WHEN {{model/mark.is_dismissed(dag_id=":dag_id", event_id=":event_id", event_at="facts.timestamp")}} THEN 'dismissed'
      WHEN subscription IS NOT NULL
        AND {{model/mark.was_delivered(state=model/mark.state(dag_id=":dag_id", event_id=":event_id", event_at="facts.timestamp"))}}
        THEN 'consumed_by_another_run'
      /* end has_record */ /* end by_unconsumed */
      WHEN subscription IS NULL AND NOT is_queued THEN 'not_subscribed'
      WHEN :by_window AND subscription = 'reference' THEN 'reference_ignored'
      WHEN :by_unconsumed AND subscription = 'reference' AND cause = 'team' THEN cause
      WHEN timestamp > upper_bound THEN 'after_run'
      WHEN :by_queue THEN 'not_queued'
      WHEN timestamp <= {{scans.previous_run(dag_id=":dag_id", run_after=inspect/dry_run.run_after())}} THEN 'before_previous_run'
      ELSE 'before_subscription'
    END AS reason
  FROM facts CROSS JOIN causes CROSS JOIN bounds CROSS JOIN printed_bounds
)
SELECT
  verdict.*,
  -- Which sentences explain it, before that for the cause. These reasons only guess at a cause, or repeat it.
  CASE
    WHEN cause IS NULL OR reason NOT IN ('not_linked_yet', 'missed', 'not_queued', 'reference_ignored', 'alias_ignored', 'team')
    THEN reason
  END AS stated_reason,
  CASE WHEN other_run_id IS NOT NULL THEN CASE WHEN linked THEN 'other_run_too' ELSE 'other_run' END END AS remark
FROM verdict
