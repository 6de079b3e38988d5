"""The dashboard's HTTP side: who may connect, cookies, downloads and upkeep."""
