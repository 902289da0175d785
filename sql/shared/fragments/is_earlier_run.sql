-- Whether a dag_run row could be the previous run. Its state does not matter.
{{dag_column}} = {{dag_id}} AND run_type = 'asset_triggered' AND {{time_column}} < {{run_after}}
