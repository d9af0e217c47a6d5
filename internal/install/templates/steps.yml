<%define "steps"%>
    runs-on: <%.Runner%>
    timeout-minutes: 180
    steps:
      # Set up what your checks need here. Check out nothing, and restore no cache.
<%- range .Setup%>
<%- if .Run%>
      - run: <%.Run%>
<%- else%>
      - uses: <%.Uses%>
        with:
<%- range .With%>
          <%.Name%>: <%.Value%>
<%- end%>
<%- end%>
<%- end%>
      - uses: <%.Action%>
        id: andon
<%- with .Env%>
        env:
<%- range .%>
          <%.Name%>: <%quoted .Value%>
<%- end%>
<%- end%>
        with:
<%- range .Inputs%>
          <%.Name%>: <%quoted .Value%>
<%- end%>
<%- with .WakeInput%>
          # As in .andon/config.yml, which is not read to tell whether an event needs anything.
          wake: <%.%>
<%- end%>
<%- end%>
