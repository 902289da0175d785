-- What routines check before they work. Each parameter is checked by the section that is named for its type.

-- name: id(argument)
{{steps.refuse(if=guards.is_no_integer(argument), code="002", message="{{argument}} must be an integer")}}

-- name: count(argument)
{{id(argument)}}
{{range(argument, least="0", most="2147483647")}}

-- name: range(argument, least, most)
{{steps.refuse(if="p_{{argument}} NOT BETWEEN {{least}} AND {{most}}", code="002", message="{{argument}} must be from {{least}} to {{most}}")}}

-- name: boolean(argument)
{{steps.refuse(if=guards.is_no_boolean(argument), code="002", message="{{argument}} must be true or false")}}

-- name: text(argument)
{{steps.refuse(if="p_{{argument}} IS NULL", code="002", message="{{argument}} must be text")}}

-- name: optional_text(argument)

-- name: unlinked_run(misfit, more)
-- Locks the run, and stops if it has its events already. `more` is any further column of that answer.
{{guards.require_run(misfit)}}
SELECT COUNT(*) FROM dagrun_asset_event WHERE dag_run_id = p_dag_run_id {{steps.for_share()}}
INTO v_links;
IF v_links > 0 THEN
  RETURN SELECT 0 AS linked, v_links AS consumed{{more}};
END IF;
