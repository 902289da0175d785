timestamptz 'infinity'
