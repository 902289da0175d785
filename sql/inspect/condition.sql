-- Whether a Dag's queue meets its condition, the tree of "all" and "any" in dag.asset_expression.
--
-- A recursive query cannot fold a tree, but it can follow a circuit. The members of an "all" are wired in
-- series and those of an "any" in parallel. Each queued asset closes a switch.

-- name: parts(scheduled)
-- Common table expressions: the tree's `parts`, and as `assets` the rows of `scheduled`.
parts (part, label, way_in, way_out) AS (
  SELECT
    {{spelling.json(value="asset_expression")}},
    {{spelling.long_text(text="'/'")}}, {{spelling.long_text(text="'start'")}}, {{spelling.long_text(text="'end'")}}
  FROM dag
  WHERE dag_id = :dag_id AND {{spelling.json_text(json="asset_expression")}} <> 'null'
  UNION ALL
  SELECT
    listed.value,
    {{spelling.joined(left=joint(place=spelling.item_place()), right="'/'")}},
    CASE WHEN {{in_series()}} IS NOT NULL AND {{spelling.item_place()}} > 1 THEN {{joint(place=spelling.item_place())}} ELSE way_in END,
    CASE WHEN {{spelling.item_place()}} < {{in_series()}} THEN {{joint(place="({{spelling.item_place()}} + 1)")}} ELSE way_out END
  FROM parts
  CROSS JOIN {{spelling.items(array="COALESCE({{members_of_all()}}, {{members_of_any()}})")}}
),
assets AS (
  {{scheduled}}
)

-- name: circuit(queued)
-- Common table expressions that follow `parts` and end in `live`. `queued` has the columns route, via, name and uri.
closed AS (
  SELECT DISTINCT way_in, way_out
  FROM parts
  JOIN ({{queued}}) AS queued ON {{is_the_part()}}
),
live (joint) AS (
  SELECT {{spelling.long_text(text="'start'")}}
  UNION
  SELECT way_out FROM live JOIN closed ON way_in = joint
)

-- name: is_the_part()
CASE route
  WHEN 'direct' THEN name = {{field(kind="asset", key="name")}} AND uri = {{field(kind="asset", key="uri")}}
  WHEN 'alias' THEN via = {{field(kind="alias", key="name")}}
  ELSE via = COALESCE({{field(kind="asset_ref", key="name")}}, {{field(kind="asset_ref", key="uri")}})
END

-- name: is_unmet()
(EXISTS (SELECT 1 FROM parts) AND NOT EXISTS (SELECT 1 FROM live WHERE joint = 'end'))

-- name: joint(place)
-- The point just before that member of `part`.
{{spelling.joined(left="label", right=place)}}

-- name: in_series()
-- How many members `part` has, if it is an "all".
{{spelling.length(array=members_of_all())}}

-- name: members_of_all()
{{spelling.member(object="part", key="all")}}

-- name: members_of_any()
{{spelling.member(object="part", key="any")}}

-- name: field(kind, key)
{{spelling.member_text(object=spelling.member(object="part", key=kind), key)}}
