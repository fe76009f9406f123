"""Domains and steps that several declarations share. Nothing is declared here."""
