DELETE FROM asset_link_statement WHERE routine = 'asset_link_queue_sample';
