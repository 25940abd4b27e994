<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-husk-trace">
    <comment>Husk trace</comment>
    <sub-class-of type="application/vnd.sqlite3"/>
    <icon name="org.husk.Viewer"/>
    <glob pattern="*.husk"/>
    <magic priority="80">
      <match type="string" offset="0" value="SQLite format 3">
        <!-- SQLite's application_id -->
        <match type="string" offset="68" value="Husk"/>
      </match>
    </magic>
  </mime-type>
</mime-info>
