"""Runs the database manager on each URL at once, outside Airflow's own lock, as on a new database."""

import sys
from concurrent.futures import ThreadPoolExecutor

from airflow_asset_link.db_manager import AssetLinkDBManager
from sqlalchemy import create_engine
from sqlalchemy.orm import Session


def install(url):
    AssetLinkDBManager(Session(create_engine(url))).initdb()


with ThreadPoolExecutor() as pool:
    list(pool.map(install, sys.argv[1:]))
